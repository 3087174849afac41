"""The clock of a lab, as one check sees it."""

import contextlib
from collections.abc import Iterator
from datetime import timedelta

from slurmlab.cluster.clock import ClusterClock
from slurmlab.jobs.watch import Watch
from slurmlab.lab import jumps
from slurmlab.lab.cluster import Lab


def clock_of(lab: Lab, watch: Watch) -> ClusterClock:
    if jumps.is_movable(lab):
        return MovableClock(lab, watch)
    chosen = "This lab has lab_clock=real. Leave that out."
    return ClusterClock(watch, chosen if jumps.has_library(lab) else jumps.NO_LIBRARY)


class MovableClock(ClusterClock):
    def __init__(self, lab: Lab, watch: Watch) -> None:
        super().__init__(watch)
        self._lab = lab

    def require_time(self, seconds: float) -> None:
        """Return at once, since any time can be made to pass."""

    def jump(self, seconds: int, why: str = "") -> None:
        # A job that ends before the jump may be purged by it, so its end is recorded first.
        self._watch.poll()
        words = f"the clock jumps by {timedelta(seconds=seconds)}"
        self._watch.history.mark("clock", f"{words}, {why}" if why else words)
        jumps.advance(self._lab, seconds)

    def _pass(self, seconds: int) -> None:
        self.jump(seconds)
        self._watch.poll()

    @contextlib.contextmanager
    def _hurrying(self, step: int, limit: int) -> Iterator[None]:
        steps = (min(step, limit - done) for done in range(0, limit, step))

        def take_a_step(_awaited: int | None) -> None:
            if seconds := next(steps, 0):
                self.jump(seconds)

        self._watch.when_idle.append(take_a_step)
        try:
            yield
        finally:
            self._watch.when_idle.remove(take_a_step)
