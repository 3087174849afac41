"""The one loop through which everything waits."""

import time
from collections.abc import Iterator


class Deadline:
    """Iterating gives turns to look: quick ones at first, and a last one once time is up.

    `longest_pause` holds while the wait is young. A long one slows to a look a second.
    """

    def __init__(self, seconds: float, longest_pause: float = 0.4) -> None:
        self.seconds = seconds
        self._longest_pause = longest_pause
        self._began = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def __iter__(self) -> Iterator[None]:
        pause = 0.04
        while True:
            is_last = self.elapsed >= self.seconds
            yield
            if is_last and self.elapsed >= self.seconds:
                return
            time.sleep(pause)
            pause = min(pause * 1.3, max(self._longest_pause, min(self.elapsed / 20, 1)))
