from types import SimpleNamespace

import pytest
from scripted import StillClock

from slurmlab.core.errors import CheckFailed, InputError, LabError
from slurmlab.core.shell import Shell
from slurmlab.jobs import watch as watch_module
from slurmlab.jobs.client import Slurm
from slurmlab.jobs.commands import Commands, Unanswered
from slurmlab.jobs.watch import Impossible, Watch
from slurmlab.poller import ArrayStatus, Summary


@pytest.fixture
def watch():
    blind = Watch(observer=None, require_health=lambda: None)
    blind.is_blind = True
    return blind


def test_a_missed_deadline_on_a_prompt_cluster_is_a_contradiction(watch, monkeypatch):
    monkeypatch.setattr(watch_module, "PROMPT_SECONDS", 3600)
    with pytest.raises(CheckFailed, match="it did not end within 0 s: still there"):
        watch.until("it did not end", lambda: False, 0, lambda: "still there")


def test_a_missed_deadline_on_a_slow_cluster_proves_nothing(watch, monkeypatch):
    monkeypatch.setattr(watch_module, "PROMPT_SECONDS", -1)
    with pytest.raises(LabError, match="the cluster was slow"):
        watch.until("it did not end", lambda: False, 0)


def test_an_impossible_goal_ends_the_wait_at_once(watch):
    def condition():
        raise Impossible("it is held")

    with pytest.raises(CheckFailed, match="it did not end: it is held"):
        watch.until("it did not end", condition, 3600)


def test_a_stall_is_remembered_past_the_next_look():
    clock = StillClock()
    watch = Watch(SimpleNamespace(job_records=list, node_records=list), lambda: None, clock=clock)

    clock.sleep(10)
    watch.poll()
    watch.poll()
    with pytest.raises(LabError, match="may have missed the grace"):
        watch.require_no_stall("the grace")

    for _ in range(2):
        clock.sleep(2)
        watch.poll()
    watch.require_no_stall("the grace")


def test_a_silent_daemon_has_refused_nothing():
    slurm = Commands(Shell("here", ["sh"]))

    assert not slurm.ask("sh", "-c", "echo Access/permission denied >&2; false").ok
    with pytest.raises(Unanswered):
        slurm.ask("sh", "-c", "echo Socket timed out on send/recv operation >&2; false")
    slurm.shell.close()


@pytest.fixture
def slurm(watch):
    shell = Shell("here", ["sh"])
    yield Slurm(shell, watch, "/nowhere")
    shell.close()


@pytest.mark.parametrize("call", ["run", "ask", "must"])
@pytest.mark.parametrize(
    "words",
    [["echo idle"], [["echo", "idle"]], ["nosuch"], ["/"], ["sh", "-c", "nosuch | cat"]],
    ids=["one-string", "list", "missing", "not-a-program", "in-a-pipeline"],
)
def test_a_command_that_never_ran_is_no_answer(slurm, call, words):
    with pytest.raises(InputError, match="could not run"):
        getattr(slurm, call)(*words)


def test_a_command_may_choose_any_status(slurm):
    assert slurm.run("sh", "-c", "exit 127").status == 127


def test_a_command_that_cannot_read_its_arguments_gives_no_answer(slurm):
    done = slurm.run("sh", "-c", "echo sinfo: unrecognized option >&2; false")

    assert (done.ok, done.output) == (False, "sinfo: unrecognized option")
    with pytest.raises(InputError, match="can't read its arguments"):
        assert "idle" not in done.stdout


def test_a_result_is_not_a_truth(slurm):
    with pytest.raises(InputError, match=r"Use its \.ok"):
        assert slurm.run("false")
    with pytest.raises(InputError, match=r"Use its \.ok"):
        slurm.wait_until("it worked", lambda: slurm.run("false"))
    with pytest.raises(TypeError, match=r"Use its \.finished"):
        assert ArrayStatus(True, Summary.FAILED)


@pytest.mark.parametrize("value", [list, "".split, (it for it in []), filter(None, [])])
def test_a_condition_that_is_always_true_is_refused(slurm, value):
    with pytest.raises(InputError, match="the condition returns"):
        slurm.wait_until("it worked", lambda: value)
