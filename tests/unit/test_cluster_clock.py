"""Reading a duration, and what the waits skip."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted import ScriptedShell, StillClock, record

from slurmlab.app.clock_command import read_duration
from slurmlab.cluster.clock import ClusterClock
from slurmlab.cluster.skips import NotApplicable
from slurmlab.core.errors import InputError
from slurmlab.jobs.commands import Commands
from slurmlab.jobs.watch import Watch
from slurmlab.lab.timers import Timers

NOW = 1_800_000_000


@given(st.integers(0, 300), st.integers(0, 23), st.integers(0, 59), st.integers(1, 59))
def test_each_spelling_of_a_duration_means_the_same(d, h, m, s):
    texts = (
        f"+{d}d{h}h{m}m{s}s",
        f" {d} Days {h} hours {m} min {s} SEC ",
        f"+{d}-{h:02}:{m:02}:{s:02}",
        f"+{24 * d + h}:{m}:{s}",
    )
    assert set(map(read_duration, texts)) == {((d * 24 + h) * 60 + m) * 60 + s}


@given(st.text("+-:.019dhms ", max_size=12))
def test_any_text_is_a_step_forward_or_refused(text):
    try:
        assert read_duration(text) > 0
    except InputError as error:
        assert "+90m" in str(error)


@pytest.mark.parametrize("text", ["+90", "+1:30", "-1h", "+0s", "+1month", "tomorrow"])
def test_an_ambiguous_or_backward_duration_is_refused(text):
    with pytest.raises(InputError):
        read_duration(text)


def watch_of(*records):
    shell = ScriptedShell(StillClock())
    shell.answer("show job", "\n".join(records))
    watch = Watch(Commands(shell), lambda: None, clock=shell.clock)
    watch.labels = dict.fromkeys(range(7, 7 + len(records)), "job")
    watch.poll()
    return watch


def test_a_real_clock_waits_for_a_short_time_and_skips_the_check_for_a_long_one():
    watch = watch_of()
    clock = ClusterClock(watch, "It is real.")

    clock.advance(seconds=90)

    assert 90 <= watch.clock.now() < 92
    with pytest.raises(NotApplicable, match=r"it needs 0:03:00 to pass.*It is real"):
        clock.advance(minutes=3)


class NotingClock:
    def __init__(self):
        self.jumps = []

    def now(self):
        return datetime.fromtimestamp(NOW, UTC)

    def jump(self, seconds, why):
        self.jumps.append(seconds)


RETRY = {"Reason": "BeginTime", "Restarts": 1, "SubmitTime": NOW, "EligibleTime": NOW + 120}


@pytest.mark.parametrize(
    ("awaited", "fields", "others_end", "jumps"),
    [
        (7, RETRY, NOW + 600, [120]),
        (8, RETRY, NOW + 600, []),
        (7, RETRY, NOW + 300, []),
        (7, RETRY | {"Restarts": 0}, NOW + 600, []),
        (7, RETRY | {"Priority": 0}, NOW + 600, []),
        (7, RETRY | {"EligibleTime": NOW + 200}, NOW + 600, []),
    ],
    ids=["skipped", "another-is-awaited", "a-limit-is-near", "its-own-begin", "held", "postponed"],
)
def test_only_the_delay_of_the_awaited_retry_is_skipped(awaited, fields, others_end, jumps):
    watch = watch_of(record("PENDING", **fields), record("RUNNING", 8, EndTime=others_end))
    clock = NotingClock()

    Timers(clock, watch).skip_retry_delay(awaited)

    assert clock.jumps == jumps


def test_a_job_that_the_check_does_not_watch_keeps_its_time_too():
    watch = watch_of(record("PENDING", **RETRY), record("RUNNING", 8, EndTime=NOW + 300))
    del watch.labels[8], watch.records[8]
    clock = NotingClock()

    Timers(clock, watch).skip_retry_delay(7)

    assert clock.jumps == []
    assert "job 8 would near its limit" in watch.history.text()


@pytest.mark.parametrize(
    ("awaited", "protected", "is_skipped"), [(7, 1800, True), (None, 1800, False), (7, 0, False)]
)
def test_a_victims_protection_is_skipped_only_in_a_contests_wait_for_a_job(
    awaited, protected, is_skipped
):
    victim = record("RUNNING", 8, EndTime=NOW + 9000, PreemptEligibleTime=NOW + 1800)
    watch = watch_of(record("PENDING", Reason="Resources"), victim)
    watch.observer.shell.answer("show config", "SchedulerParameters = x\nSchedulerType = backfill")
    clock = NotingClock()
    timers = Timers(clock, watch, protected)

    for _ in range(2):
        timers.skip_any(awaited)
        watch.clock.sleep(1)

    assert (1800 in clock.jumps) == is_skipped


def test_slips_that_would_move_no_time_are_named():
    watch = watch_of()
    watch.observer.shell.answer("date", str(NOW))
    clock = ClusterClock(watch)

    with pytest.raises(InputError, match="long past"):
        clock.advance_to(7200)
    clock.fast_forward(step=1, limit=2)
    with pytest.raises(InputError, match="lacks its `with`"):
        clock.require_use()
