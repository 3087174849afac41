import pytest

from slurmlab.errors import Contradiction, LabError
from slurmlab.slurm import watch as watch_module
from slurmlab.slurm.watch import Impossible, Watch


@pytest.fixture
def watch():
    blind = Watch(observer=None, require_health=lambda: None)
    blind.is_blind = True
    return blind


def test_a_missed_deadline_on_a_prompt_cluster_is_a_contradiction(watch, monkeypatch):
    monkeypatch.setattr(watch_module, "PROMPT_SECONDS", 3600)
    with pytest.raises(Contradiction, match="it did not end within 0 s: still there"):
        watch.until("it did not end", lambda: False, 0, lambda: "still there")


def test_a_missed_deadline_on_a_slow_cluster_proves_nothing(watch, monkeypatch):
    monkeypatch.setattr(watch_module, "PROMPT_SECONDS", -1)
    with pytest.raises(LabError, match="the cluster was slow"):
        watch.until("it did not end", lambda: False, 0)


def test_an_impossible_goal_ends_the_wait_at_once(watch):
    def condition():
        raise Impossible("it is held")

    with pytest.raises(Contradiction, match="it did not end: it is held"):
        watch.until("it did not end", condition, 3600)
