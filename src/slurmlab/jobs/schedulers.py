"""Tells from sdiag when each of Slurm's schedulers has had its turn."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from slurmlab.core.errors import LabError
from slurmlab.slurm.records import JobRecord
from slurmlab.slurm.releases import Release

# From this release an interval of -1 turns a scheduler off. Before, it gives the default.
CAN_BE_OFF = Release(22, 5)
MAX_BACKFILL_INTERVAL = 10800
# Backfill wakes once a second after its interval, and sdiag's times are whole seconds.
BACKFILL_SLACK = 3
# Both schedulers leave a job with one of these reasons out of their queue, by the same test.
NOT_QUEUED = ("BeginTime", "Dependency", "JobArrayTaskLimit")
# A job with one of these is in their queue.
QUEUED = ("Priority", "Resources")


@dataclass(frozen=True)
class Statistics:
    """What one sdiag says. Times are by the controller's clock."""

    now: int
    main_cycles: int
    backfill_cycles: int
    backfill_began: int
    backfill_is_running: bool

    @classmethod
    def parse(cls, text: str) -> "Statistics":
        now = re.search(r"sdiag output at .*\((\d+)\)", text)
        cycles = re.findall(r"Total cycles:\s*(\d+)", text)
        if not now or len(cycles) != 2:
            raise LabError(f"can't read the schedulers' cycles from sdiag: {text[:200]!r}")
        began = re.search(r"Last cycle when: .*\((\d+)\)", text)
        is_running = "Backfilling stats (WARNING" in text
        main, backfill = map(int, cycles)
        return cls(int(now[1]), main, backfill, int(began[1]) if began else 0, is_running)


class SchedulerTurns:
    """Counts the schedulers' cycles from the statistics `first` on."""

    def __init__(self, config: Mapping[str, str], first: Statistics) -> None:
        self._main_interval, interval = _intervals(config)
        # The seconds in which backfill is sure to have woken. None if it is off.
        self._backfill_period: int | None = None
        if interval:
            complete_wait = int(config["CompleteWait"].split()[0])
            self._backfill_period = interval + complete_wait + BACKFILL_SLACK
        self._first = self._latest = first
        self._main_cycles = self._backfill_cycles = 0

    @property
    def seconds(self) -> int:
        """The time that two turns of the slower scheduler take."""
        return 2 * max(self._main_interval or 0, self._backfill_period or 0)

    def have_passed(self, now: Statistics, jobs: Callable[[], list[JobRecord]]) -> bool:
        self._main_cycles += _growth(self._latest.main_cycles, now.main_cycles)
        self._backfill_cycles += _growth(self._latest.backfill_cycles, now.backfill_cycles)
        self._latest = now
        # A cycle that was under way may have missed the newest job.
        if self._main_interval is not None and self._main_cycles < 2:
            return False
        if self._backfill_period is None or self._backfill_cycles > self._first.backfill_is_running:
            return True
        # Backfill counts no cycle when its queue is empty, and runs none until something changes.
        pending = [job for job in jobs() if job.state == "PENDING" and not job.is_held]
        if self._main_cycles and all(job.reason.startswith(NOT_QUEUED) for job in pending):
            return True
        is_due = any(
            job.reason in QUEUED and (job.time("EligibleTime") or 0) > now.backfill_began
            for job in pending
        )
        has_woken = now.now - self._first.now >= self._backfill_period
        return has_woken and not is_due and not now.backfill_is_running


def rests(config: Mapping[str, str]) -> list[int]:
    """Return the seconds until a new batch job is tried, and those until every job is."""
    delay = _interval(config, "batch_sched_delay", default=3, least=0)
    return [delay or 0, max(it or 0 for it in _intervals(config))]


def _intervals(config: Mapping[str, str]) -> tuple[int | None, int | None]:
    """Return the intervals of the main scheduler and of backfill. None means that it is off."""
    backfill = _interval(config, "bf_interval", 30, least=1, most=MAX_BACKFILL_INTERVAL)
    main = _interval(config, "sched_interval", default=60, least=0)
    return main, backfill if "backfill" in config["SchedulerType"] else None


def _growth(before: int, after: int) -> int:
    """Return how much a counter has grown.

    Slurm sets its counters to zero at midnight, and at `sdiag --reset`.
    """
    return after - before if after >= before else after


def _interval(
    config: Mapping[str, str], option: str, default: int, least: int, most: int = 2**31
) -> int | None:
    """Return the seconds that Slurm takes the option for, or None if it turns a scheduler off."""
    given = re.search(rf"(?i){option}=(-?\d+)?", config["SchedulerParameters"])
    seconds = int(given[1] or 0) if given else default
    if seconds == -1 and Release.parse(config["SLURM_VERSION"]) >= CAN_BE_OFF:
        return None
    return seconds if least <= seconds <= most else default
