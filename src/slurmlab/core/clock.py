"""The host's time, and the one loop through which everything waits."""

import time
from collections.abc import Callable, Iterator

from slurmlab.core import channel

LONG_WAIT_SECONDS = 10


class Clock:
    """Deadlines go by this time. A test passes in a clock of its own, and so never waits."""

    def now(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(max(0, seconds))


HOST_CLOCK = Clock()


class Deadline:
    """Iterate over it to poll: quickly at first, and one last time once the time is up.

    `max_pause` holds while the wait is young, and a long wait slows to one poll a second.
    `pace` replaces that rule. It gets the seconds so far, and returns the next pause.
    `missed` says what has not happened yet. The user is told of it once the wait has grown long.
    """

    def __init__(
        self,
        seconds: float,
        max_pause: float = 0.4,
        clock: Clock = HOST_CLOCK,
        pace: Callable[[float], float] | None = None,
        missed: str = "",
    ) -> None:
        self.missed = missed
        self.seconds = seconds
        self._max_pause = max_pause
        self._clock = clock
        self._pace = pace
        self._began = clock.now()

    @property
    def elapsed(self) -> float:
        return self._clock.now() - self._began

    def __iter__(self) -> Iterator[None]:
        pause = min(0.1, self._max_pause)
        tell_after = LONG_WAIT_SECONDS
        while True:
            if self.missed and self.elapsed > tell_after:
                text = f"Still waiting: {self.missed} within {self.elapsed:.0f} s."
                channel.emit(channel.Event("wait", text))
                tell_after *= 6
            is_last = self.elapsed >= self.seconds
            yield
            # The caller may have moved the deadline meanwhile.
            if is_last and self.elapsed >= self.seconds:
                return
            self._clock.sleep(self._pace(self.elapsed) if self._pace else pause)
            pause = min(max(pause * 1.4, 0.04), max(self._max_pause, min(self.elapsed / 20, 1)))
