"""Tells whoever shows a run how far it has come."""

import collections
import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

from slurmlab.core import channel
from slurmlab.core.clock import HOST_CLOCK
from slurmlab.core.errors import LabError
from slurmlab.core.paths import user_cache
from slurmlab.core.processes import Say, stream


@dataclass(frozen=True)
class Status:
    """How far a piece of work is. It has a `total` of parts, or the `seconds` that it may take."""

    what: str
    done: int = 0
    total: int = 0
    seconds: float = 0
    detail: str = ""
    is_over: bool = False

    def seconds_left(self, elapsed: float) -> float | None:
        """Return an estimate, if there is one."""
        if self.total:
            return elapsed * (self.total - self.done) / self.done if self.done else None
        return self.seconds - elapsed if elapsed < self.seconds else None

    def tell(self) -> None:
        channel.emit(channel.Event("status", self.what, asdict(self)))


def count(what: str, done: int, total: int) -> None:
    Status(what, done, total, is_over=0 < total <= done).tell()


@contextlib.contextmanager
def step(what: str, say: Say, kind: str, usual_seconds: float) -> Iterator[Say]:
    """Announce a slow step, and yield a function that tells what it is doing.

    It is expected to take as long as the last one of its `kind` did on this host.
    """
    note = user_cache() / "durations" / kind.replace(os.sep, "-")
    with contextlib.suppress(OSError, ValueError):
        usual_seconds = float(note.read_text(encoding="utf-8"))
    status, began = Status(what, seconds=usual_seconds), HOST_CLOCK.now()

    def tell(detail: str) -> None:
        if detail:
            replace(status, detail=detail[:100]).tell()

    say(f"{what} ...")
    status.tell()
    try:
        yield tell
    finally:
        replace(status, is_over=True).tell()
    note.parent.mkdir(parents=True, exist_ok=True)
    note.write_text(f"{HOST_CLOCK.now() - began:.1f}", encoding="utf-8")


def run_long(what: str, argv: Sequence[str], on_line: Say) -> None:
    """Run a slow program. A failure shows its last lines."""
    tail: collections.deque[str] = collections.deque(maxlen=20)

    def note(line: str) -> None:
        tail.append(line)
        on_line(line)

    if stream(argv, note):
        raise LabError("\n".join([f"{what} failed:", *tail]))
