from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slurmlab.core.errors import LabError
from slurmlab.jobs.schedulers import SchedulerTurns, Statistics

BEGAN = 1000


def seconds_to_pass(parameters, reason, cycles_at=(), version="26.05.5", first=None, main=True):
    """One main cycle comes each second, and backfill's at `cycles_at`. None means never."""
    config = {"SchedulerType": "sched/backfill", "CompleteWait": "0 sec", "SLURM_VERSION": version}
    first = first or Statistics(BEGAN, 0, 0, 0, False)
    turns = SchedulerTurns(config | {"SchedulerParameters": parameters}, first)
    job = SimpleNamespace(state="PENDING", is_held=False, reason=reason, time=lambda _: BEGAN - 5)
    for second in range(1, 60 + turns.seconds):
        cycles = [BEGAN + it for it in cycles_at if it <= second]
        began = max(cycles, default=first.backfill_began)
        now = Statistics(BEGAN + second, second * main, len(cycles), began, False)
        if turns.have_passed(now, lambda: [job]):
            return second
    return None


def test_backfill_is_waited_for():
    assert seconds_to_pass("bf_interval=30", "Priority", [29]) == 29
    assert seconds_to_pass("bf_interval=300", "Priority", [400]) == 400
    assert seconds_to_pass("bf_interval=30", "Priority") is None


def test_a_cycle_that_was_under_way_does_not_count():
    running = Statistics(BEGAN, 0, 0, BEGAN - 9, True)
    assert seconds_to_pass("bf_interval=30", "Priority", [-9, 25], first=running) == 25


def test_backfill_with_no_work_is_not_waited_for_in_vain():
    assert seconds_to_pass("bf_interval=300", "Dependency") == 2
    assert seconds_to_pass("bf_interval=30", "PartitionDown") == 33
    has_asked = Statistics(BEGAN, 0, 0, BEGAN - 1, False)
    assert seconds_to_pass("bf_interval=1", "Priority", first=has_asked) == 4


def test_a_scheduler_that_is_off_is_not_waited_for():
    assert seconds_to_pass("bf_interval=-1", "Priority") == 2
    assert seconds_to_pass("bf_interval=-1", "Priority", [20], version="20.11.4") == 20
    assert seconds_to_pass("sched_interval=-1", "Priority", [20], main=False) == 20


def test_counters_may_start_over():
    before_midnight = Statistics(BEGAN, 5000, 700, 0, False)
    assert seconds_to_pass("(null)", "Priority", [20], first=before_midnight) == 20


@given(st.builds(Statistics, *[st.integers(0, 2**32)] * 4, st.booleans()))
def test_sdiag_is_read(it):
    warning = " (WARNING: data obtained in the middle of backfilling execution.)"
    when = f"Sat Jan 02 10:32:21 2027 ({it.backfill_began})" if it.backfill_began else "N/A"
    text = (
        f"sdiag output at Sat Jan 02 10:32:21 2027 ({it.now})\nData since      Sat (17)\n"
        f"Main schedule statistics (microseconds):\n\tTotal cycles: {it.main_cycles}\n"
        f"Backfilling stats{warning * it.backfill_is_running}\n"
        f"\tTotal cycles: {it.backfill_cycles}\n\tLast cycle when: {when}\n"
    )
    assert Statistics.parse(text) == it


def test_an_sdiag_that_cannot_be_read_is_refused():
    with pytest.raises(LabError, match="can't read"):
        Statistics.parse("No data available.")
