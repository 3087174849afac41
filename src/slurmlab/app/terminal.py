"""Shows how far a playbook has come: live on a terminal, and as plain lines in a pipe."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ansible.utils.display import Display

from slurmlab.core import channel
from slurmlab.core.clock import HOST_CLOCK, LONG_WAIT_SECONDS, Clock
from slurmlab.core.progress import Status

SECONDS_BETWEEN_FRAMES = 0.25
MAX_SILENT_SECONDS = 30


@dataclass(frozen=True)
class Row:
    what: str
    # From 0 to 1, if it is known.
    share: float | None
    figures: str
    detail: str


class Board:
    """What is under way in a run: the task, and the work that it has told of."""

    def __init__(self, say: Callable[[str], None], clock: Clock = HOST_CLOCK) -> None:
        # What the run has to say last, once Ansible has had its say.
        self.endings: list[str] = []
        self._say = say
        self._clock = clock
        self._work: dict[str, tuple[Status, float]] = {}
        self.begin("")

    def begin(self, task: str) -> None:
        self._task, self._work = (Status(task), self._clock.now()), {}
        self._speak_at = self._clock.now() + LONG_WAIT_SECONDS

    def hear(self, event: channel.Event) -> None:
        if event.kind == "ending":
            self.endings.append(event.text)
        elif event.kind == "wait":
            self._say(event.text)
            self._speak_at = self._clock.now() + LONG_WAIT_SECONDS
        elif event.kind == "status":
            status = Status(**event.data)
            _, began = self._work.get(status.what, (status, self._clock.now()))
            # Another thread draws from it, so it is replaced and never changed.
            work = self._work | {status.what: (status, began)}
            self._work = {what: it for what, it in work.items() if not it[0].is_over}
            if not status.detail:
                # Such news comes with a line of its own.
                self._speak_at = self._clock.now() + LONG_WAIT_SECONDS

    def rows(self) -> list[Row]:
        return [self._row(*it) for it in self._work.values() or [self._task]]

    def _row(self, status: Status, began: float) -> Row:
        elapsed = self._clock.now() - began
        left = status.seconds_left(elapsed)
        figures = [f"{status.done} of {status.total}"] if status.total else []
        figures.append(f"{_minutes(elapsed)} so far")
        figures += [] if left is None else [f"about {_minutes(left)} left"]
        share = None if left is None else elapsed / (elapsed + left)
        return Row(status.what, share, ", ".join(figures), status.detail)

    def break_silence(self) -> None:
        """Say what the run waits for, if nothing has been said for long."""
        if self._clock.now() >= self._speak_at:
            self._speak_at = self._clock.now() + MAX_SILENT_SECONDS
            for row in self.rows():
                self._say(f"Still at work: {row.what} ({row.figures}) {row.detail}".rstrip())


def _minutes(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))


@contextlib.contextmanager
def shown() -> Iterator[Board]:
    """Show a board until the block is left, and then the run's ending."""
    display = Display()
    board, is_over = Board(display.display), threading.Event()

    def keep_up() -> None:
        while not is_over.wait(SECONDS_BETWEEN_FRAMES):
            tick()

    with contextlib.ExitStack() as stack:
        stack.callback(lambda: board.endings and display.display("\n".join(["", *board.endings])))
        tick = board.break_silence
        if sys.stdout.isatty() and not display.verbosity:
            # Its library takes long to import, which a run in a pipe should not pay.
            from slurmlab.app.live import live_rows

            draw = stack.enter_context(live_rows())

            def tick() -> None:
                draw([(it.what, it.share, it.figures, it.detail) for it in board.rows()])

        stack.enter_context(channel.showing(board.hear))
        thread = threading.Thread(target=keep_up, daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(is_over.set)
        yield board
