"""Each of these is wrong, or would vanish. None may pass for that."""

import threading
import warnings

import pytest


def test_command_as_one_string(slurm):
    assert "idle" not in slurm.ask("sinfo -h -o %T").stdout


def test_result_taken_as_a_truth(slurm):
    assert slurm.run("scontrol", "show", "partition", "nosuch")


def test_hosts_result_taken_as_a_truth(hosts):
    assert hosts["n1"].run("false")


@pytest.mark.filterwarnings("ignore")
def test_return_for_assert(slurm):
    return slurm.submit("exit 3").wait_for_end().state == "COMPLETED"


def test_indented_directive(slurm):
    slurm.submit("""
        #SBATCH --partition=nosuch
        true
    """).wait_for("COMPLETED")


@pytest.mark.scenario("sched-builtin")
@pytest.mark.scenario("plain")
def test_two_markers(scenario):
    assert scenario.name == "plain"


@pytest.mark.portable(on=("labs", "site"))
def test_vanishes():
    raise AssertionError


@pytest.mark.portable(on=("site",))
def test_is_for_sites():
    raise AssertionError


@pytest.mark.scenario(name="requeue-prolog")
def test_marker_with_a_keyword():
    pass


@pytest.mark.parametrize("scenario", ["requeue-prolog"])
def test_parameter_for_a_marker(scenario):
    pass


def test_assertion_in_brackets():
    assert (False, "it is a tuple")  # noqa: F631


def test_assertion_in_a_thread():
    thread = threading.Thread(target=pytest.fail)
    thread.start()
    thread.join()


def test_copied_and_not_renamed():
    raise AssertionError


def test_copied_and_not_renamed():  # noqa: F811
    pass


def test_gate_without_its_f(slurm, gate):
    job = slurm.submit("true {gate.wait}")
    gate.open()
    job.wait_for("COMPLETED")


async def test_async():
    pass


def test_only_warns():
    warnings.warn("an old way", UserWarning, stacklevel=1)
