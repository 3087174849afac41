"""Job and Array against given output, on a clock that costs no time."""

import pytest
from scripted import ScriptedShell, StillClock, record

from slurmlab.core.errors import CheckFailed, InputError, LabError
from slurmlab.jobs.client import Slurm
from slurmlab.jobs.commands import Commands
from slurmlab.jobs.watch import Watch

JOBS = "show job"


@pytest.fixture
def shell():
    shell = ScriptedShell(StillClock())
    shell.answer("sbatch", "7\n")
    shell.answer(JOBS, record("PENDING"))
    return shell


@pytest.fixture
def slurm(shell):
    return Slurm(shell, Watch(Commands(shell), lambda: None, clock=shell.clock), "/jobs")


def tasks(*states):
    return "".join(
        record(state, job=8 + task, ArrayJobId=7, ArrayTaskId=task)
        for task, state in enumerate(states)
    )


def test_a_wait_returns_soon_after_its_state_has_come(slurm, shell):
    shell.answer(JOBS, record("COMPLETED", NodeList="c[09-10]"), at=30)

    assert slurm.submit().wait_for("completed").nodes == ["c09", "c10"]
    assert 30 <= shell.clock.now() <= 31


def test_a_wait_lasts_until_its_deadline_and_says_what_it_last_saw(slurm, shell):
    with pytest.raises(CheckFailed, match=r"did not reach RUNNING within 60 s: it is PENDING"):
        slurm.submit().wait_for("RUNNING")

    assert 60 <= shell.clock.now() <= 61


def test_a_deadline_that_is_missed_on_a_slow_cluster_is_no_failure(slurm, shell):
    job = slurm.submit()
    shell.seconds_per_command = 4

    with pytest.raises(LabError, match="the cluster was slow"):
        job.wait_for("RUNNING")


@pytest.mark.parametrize(
    ("shown", "why"),
    [
        (record("FAILED", ExitCode="3:0"), "ended FAILED with exit code 3:0"),
        (record("PENDING", Priority=0, Reason="JobHeldAdmin"), "is held"),
        (record("PENDING", Reason="DependencyNeverSatisfied"), "never be satisfied"),
        (record("RUNNING", Restarts=1), "already has Restarts=1"),
        ("", "no longer knows it"),
    ],
)
def test_a_wait_ends_as_soon_as_its_goal_is_out_of_reach(slurm, shell, shown, why):
    shell.answer(JOBS, shown, at=5)

    with pytest.raises(CheckFailed, match=why):
        slurm.submit().wait_for("COMPLETED", restarts=0)

    assert shell.clock.now() < 6


def test_a_wait_allows_for_slurms_delay_before_a_retry(slurm, shell):
    shell.answer(JOBS, record("PENDING", Restarts=1, SubmitTime=1000, EligibleTime=1120), at=1)
    shell.answer(JOBS, record("COMPLETED", Restarts=1), at=170)

    assert slurm.submit().wait_for("COMPLETED").restarts == 1


def test_a_misspelt_state_is_the_checks_mistake(slurm):
    with pytest.raises(InputError, match="Did you mean COMPLETED"):
        slurm.submit().wait_for("COMPLETD")


def test_attempts_wait_until_accounting_has_every_one(slurm, shell):
    shell.answer(JOBS, record("COMPLETED", Restarts=1))
    first = "7|REQUEUED|0:0|n1|1|2\n"
    shell.answer("sacct", first)
    shell.answer("sacct", f"{first}7|COMPLETED|0:0|n2|3|4\n", at=10)

    assert [it.node for it in slurm.submit().attempts()] == ["n1", "n2"]


def test_a_wait_on_an_array_is_for_every_task(slurm, shell):
    shell.answer(JOBS, tasks("COMPLETED", "RUNNING"))
    shell.answer(JOBS, tasks("COMPLETED", "COMPLETED"), at=20)

    slurm.submit_array("0-1", "true").wait_for("COMPLETED")

    assert shell.clock.now() >= 20


@pytest.mark.parametrize(
    ("lagging", "dissent"),
    [
        ("squeue", "squeue says RUNNING 0"),
        ("sacct", "sacct says RUNNING 0"),
        ("journal", "task 0 itself recorded RUNNING"),
    ],
)
def test_an_arrays_witnesses_must_all_agree(slurm, shell, lagging, dissent):
    shell.answer(JOBS, tasks("COMPLETED"))
    texts = {"squeue": "7_0|{}\n", "sacct": "7_0|{}|1\n", "journal": "0 {}\n"}
    for witness, text in texts.items():
        shell.answer(witness, text.format("RUNNING" if witness == lagging else "COMPLETED"))
    array = slurm.submit_array("0", "true")

    with pytest.raises(CheckFailed, match=dissent):
        array.wait_for_tasks(COMPLETED=[0])

    shell.answer(lagging, texts[lagging].format("COMPLETED"))
    array.wait_for_tasks(COMPLETED=[0])


def test_the_journal_shows_how_many_tasks_ran_at_once(slurm, shell):
    shell.answer("journal", "0 RUNNING\n1 RUNNING\n0 COMPLETED\n2 RUNNING\n1 FAILED\n2 COMPLETED\n")

    assert slurm.submit_array("0-2%2", "true").most_at_once() == 2
