"""How slurmlab talks to a playbook or a pytest run that it starts.

One request goes in, as a file that only this user can read, since it may hold passwords. One
stream of events comes out. What the program prints is kept only to explain a crash.
"""

import contextlib
import json
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

from slurmlab.core.paths import scratch_folder
from slurmlab.core.processes import Say, stream

VARIABLE = "SLURMLAB_CHANNEL"
# In a command line, this word stands for the request's file.
REQUEST_FILE = "@request"
_WRITING = threading.Lock()
Kind = Literal[
    "applied", "daemon", "ending", "error", "notice", "outcome", "package", "plan", "progress",
    "refusal", "role", "status", "wait",
]  # fmt: skip
# These are passed on until they reach the process that the user started.
FOR_THE_USER = ("ending", "status", "wait")
# The folder of that process's own channel, which its forks inherit.
_own: list[Path] = []


@dataclass(frozen=True)
class Event:
    """Something that a program tells the process that started it.

    An `outcome` is a check's. A `notice` belongs in the run's summary. During an upgrade, a
    `daemon` or a `package` has changed its state on a host, and a `refusal` has Slurm's words.
    A user's `role` has run a task, and an edit was `applied` by some action of the daemons.
    The kinds in FOR_THE_USER go to the terminal.
    """

    kind: Kind
    text: str
    data: dict[str, Any] = field(default_factory=dict)


Listener = Callable[[Event], None]
# It runs a command with additions to its environment, and returns its status.
Launch = Callable[[Sequence[str], Say, Mapping[str, str]], int]


@dataclass(frozen=True)
class Finished:
    status: int
    output: list[str]
    events: list[Event]

    def first(self, kind: str) -> str:
        """Return the text of the first event of this kind, or an empty one."""
        return next((it.text for it in self.events if it.kind == kind), "")


def run(
    argv: Sequence[str],
    request: Mapping[str, object],
    listener: Listener,
    env: Mapping[str, str],
    launch: Launch = stream,
) -> Finished:
    output: list[str] = []
    events: list[Event] = []

    def note(event: Event) -> None:
        if event.kind in FOR_THE_USER:
            emit(event)
        else:
            events.append(event)
            listener(event)

    with _listening(note) as folder:
        file = folder / "request.json"
        file.write_text(json.dumps(request, default=str, ensure_ascii=False), encoding="utf-8")
        words = [f"@{file}" if it == REQUEST_FILE else it for it in argv]
        status = launch(words, output.append, {**env, VARIABLE: str(folder)})
    return Finished(status, output, events)


@contextlib.contextmanager
def _listening(listener: Listener) -> Iterator[Path]:
    """Yield the folder of a new channel. On leaving, all of its events have been heard."""

    def listen() -> None:
        # An empty line ends the stream.
        for line in iter(pipe.readline, "\n"):
            listener(Event(**json.loads(line)))

    with scratch_folder() as scratch:
        os.mkfifo(fifo := Path(scratch, "events"))
        # It is open for writing too, so that it does not end whenever a writer closes it.
        with os.fdopen(os.open(fifo, os.O_RDWR), encoding="utf-8") as pipe:
            reader = threading.Thread(target=listen, daemon=True)
            reader.start()
            try:
                yield Path(scratch)
            finally:
                os.write(pipe.fileno(), b"\n")
                reader.join()


@contextlib.contextmanager
def showing(listener: Listener) -> Iterator[None]:
    """In a process that a user started, hear what it, its forks and its programs have to show."""
    with _listening(listener) as folder:
        _own.append(folder)
        try:
            yield
        finally:
            _own.pop()


def is_shown() -> bool:
    return bool(_own)


@cache
def _folder() -> Path | None:
    """Return the folder of the channel that this process was started with.

    The variable is taken out, since this process's environment may go into jobs.
    """
    name = os.environ.pop(VARIABLE, "")
    return Path(name) if name else None


def is_open() -> bool:
    """Return whether slurmlab started this process, and not a user."""
    return _folder() is not None


@cache
def request() -> dict[str, Any]:
    """Return what the process that started this one asks. It is empty if a user started it."""
    if not (folder := _folder()):
        return {}
    found: dict[str, Any] = json.loads((folder / "request.json").read_text(encoding="utf-8"))
    # If the run is killed, nobody removes the folder.
    (folder / "request.json").unlink()
    return found


def emit(event: Event) -> None:
    """Tell the process that started this one, if there is one and it still lives."""
    if not (folder := _own[-1] if _own and event.kind in FOR_THE_USER else _folder()):
        return
    with contextlib.suppress(OSError):
        descriptor = os.open(folder / "events", os.O_WRONLY | os.O_NONBLOCK)
        os.set_blocking(descriptor, True)
        # Each event is written in one piece, whichever thread it comes from.
        with _WRITING, os.fdopen(descriptor, "w", encoding="utf-8") as pipe:
            print(json.dumps(asdict(event)), file=pipe)
