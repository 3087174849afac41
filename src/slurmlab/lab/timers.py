"""Lets a check's waits skip the time in which Slurm only waits for one of its timers."""

from functools import cached_property

from slurmlab.jobs.schedulers import QUEUED, rests
from slurmlab.jobs.watch import Watch
from slurmlab.lab.clock import MovableClock
from slurmlab.slurm.records import JobRecord

# A shorter time is waited for, which costs less than a jump.
MIN_SECONDS = 3
# A running job keeps this much of its time limit, so that a skip is never what ends it.
SPARE_SECONDS = 240
# Jobs that have not changed for this long, by the host's time, count as waiting for a timer.
QUIET_SECONDS = 0.2


class Timers:
    def __init__(self, clock: MovableClock, watch: Watch, protected_seconds: int = 0) -> None:
        """`protected_seconds` is how long the victim is safe, in a check over contests."""
        self._protected_seconds = protected_seconds
        self._clock = clock
        self._watch = watch
        # The number of changes that had been seen, since when, and the rests that are yet to skip.
        self._changes, self._quiet_since = -1, 0.0
        self._rests: list[int] = []

    def skip(self, seconds: int, why: str) -> bool:
        """Jump, unless the time is short or a running job needs it. Return whether it did."""
        if seconds < MIN_SECONDS:
            return False
        latest = self._now() + seconds + SPARE_SECONDS
        # The check may also have submitted jobs that it does not watch.
        for it in self._watch.observer.job_records():
            is_at_risk = it.state == "RUNNING" and not it.time("PreemptTime")
            if is_at_risk and (it.time("EndTime") or latest) < latest:
                self._tell(f"the clock does not jump {why}, since job {it.id} would near its limit")
                return False
        self._clock.jump(seconds, why)
        return True

    def _tell(self, text: str) -> None:
        if all(it.detail != text for it in self._watch.history.events):
            self._watch.history.mark("clock", text)

    def skip_retry_delay(self, awaited: int | None) -> None:
        """Skip Slurm's delay before it starts the awaited job again."""
        for record in self._watch.records.get(awaited or 0, ()):
            is_delayed = record.reason == "BeginTime" and not record.is_held
            is_delayed = is_delayed and self._watch.retry_delay(record) > 0
            if is_delayed and self._skip_to(record.time("EligibleTime"), "to the job's retry"):
                return

    def skip_any(self, awaited: int | None) -> None:
        """Skip whichever timer keeps a job pending. A twin has its site's, which take minutes."""
        changes = sum(it.state != "clock" for it in self._watch.history.events)
        if changes != self._changes:
            self._changes, self._quiet_since = changes, self._watch.clock.now()
            self._rests = list(self._all_rests)
        pending = [it for it in self._records("PENDING") if not it.is_held]
        is_quiet = self._watch.clock.now() - self._quiet_since >= QUIET_SECONDS
        if pending and is_quiet and not self._records("COMPLETING", "CONFIGURING"):
            # Any other wait, such as that for a scheduler's pass, must find the victim still safe.
            if awaited and self._protected_seconds and self._skip_protection(pending):
                self._rests = list(self._all_rests)
            elif self._rests:
                self.skip(self._rests.pop(0), "to the scheduler's next pass")
            self._quiet_since = self._watch.clock.now()

    def _skip_protection(self, pending: list[JobRecord]) -> bool:
        for it in self._records("RUNNING") if any(it.reason in QUEUED for it in pending) else ():
            if it.time("PreemptTime"):
                if self._skip_to(it.time("EndTime"), "to the end of the GraceTime"):
                    return True
            elif self._skip_to(it.time("PreemptEligibleTime"), "past PreemptExemptTime"):
                return True
        return False

    @cached_property
    def _all_rests(self) -> list[int]:
        return rests(self._watch.observer.config())

    def _skip_to(self, moment: int | None, why: str) -> bool:
        return moment is not None and self.skip(moment - self._now(), why)

    def _now(self) -> int:
        return int(self._clock.now().timestamp())

    def _records(self, *states: str) -> list[JobRecord]:
        return [it for own in self._watch.records.values() for it in own if it.state in states]
