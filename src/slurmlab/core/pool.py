"""Keeps shells open for a whole run, since opening one costs more than most commands do.

Ansible runs each task in a new process. So the run's first process keeps the shells, and those
that it starts send their commands to it.
"""

import contextlib
import os
import threading
from collections.abc import Sequence
from functools import cache
from multiprocessing.connection import Client, Connection, Listener

from slurmlab.core.errors import LabError
from slurmlab.core.shell import Completed, Shell

# It names the socket, in a folder that only this user can enter.
VARIABLE = "SLURMLAB_SHELLS"
# Each open shell is a process on the control host.
MAX_IDLE_SHELLS = 24
Opener = tuple[str, ...]


class Pool:
    def __init__(self, errors: str = "replace") -> None:
        self._errors = errors
        # The one that was used longest ago comes first.
        self._idle: list[tuple[Opener, Shell]] = []
        self._turn = threading.Lock()

    def run(
        self,
        host: str,
        opener: Opener,
        command: str | Sequence[str],
        stdin: bytes,
        timeout: float | None,
    ) -> Completed:
        shell = self._take(opener) or Shell(host, opener, self._errors)
        try:
            return shell.execute(command, stdin, timeout)
        finally:
            self._put_back(opener, shell)

    def connect(self, host: str, opener: Opener) -> None:
        shell = self._take(opener) or Shell(host, opener, self._errors)
        shell.connect()
        self._put_back(opener, shell)

    def close(self, opener: Opener) -> None:
        while shell := self._take(opener):
            shell.close()

    def _take(self, opener: Opener) -> Shell | None:
        with self._turn:
            numbers = [number for number, it in enumerate(self._idle) if it[0] == opener]
            return self._idle.pop(numbers[-1])[1] if numbers else None

    def _put_back(self, opener: Opener, shell: Shell) -> None:
        with self._turn:
            self._idle.append((opener, shell))
            surplus, self._idle = self._idle[:-MAX_IDLE_SHELLS], self._idle[-MAX_IDLE_SHELLS:]
        for _, it in surplus:
            it.close()


@cache
def _pool_of(_process: int) -> Pool:
    """Return this process's own pool. A child that it forks must not speak into its shells."""
    return Pool()


# The process that keeps the shells, and its socket. The id is 0 for one that started this one.
_keeper: tuple[int, str] | None = None


def share() -> dict[str, str]:
    """Let the processes that this one starts use its shells, and return the environment for it."""
    global _keeper
    if not _keeper and (address := os.environ.pop(VARIABLE, "")):
        _keeper = (0, address)
    if not _keeper:
        # A socket's path may have only about a hundred bytes. Without one, each opens its own.
        with contextlib.suppress(OSError):
            listener = Listener(family="AF_UNIX", backlog=64)
            threading.Thread(target=_accept, args=(listener,), daemon=True).start()
            _keeper = (os.getpid(), str(listener.address))
    return {VARIABLE: _keeper[1]} if _keeper else {}


def _accept(listener: Listener) -> None:
    while True:
        threading.Thread(target=_serve, args=(listener.accept(),), daemon=True).start()


def _serve(connection: Connection) -> None:
    with contextlib.suppress(EOFError, OSError), connection:
        verb, *arguments = connection.recv()
        try:
            answer = getattr(_pool_of(os.getpid()), verb)(*arguments)
        except (LabError, OSError) as error:
            answer = error
        connection.send(answer)


def _call(verb: str, *arguments: object) -> object:
    if not _keeper or _keeper[0] == os.getpid():
        return getattr(_pool_of(os.getpid()), verb)(*arguments)
    try:
        with Client(_keeper[1]) as connection:
            connection.send((verb, *arguments))
            answer = connection.recv()
    except (EOFError, OSError):
        raise LabError("the run that this process works for has ended") from None
    if isinstance(answer, Exception):
        raise answer
    return answer


class PooledShell(Shell):
    """It runs each command in any open shell that has the same opener."""

    def run_short(self, command: str | Sequence[str], stdin: bytes = b"") -> Completed:
        return self.execute(command, stdin, None)

    def execute(
        self, command: str | Sequence[str], stdin: bytes, timeout: float | None
    ) -> Completed:
        done = _call("run", self.host, tuple(self._opener), command, stdin, timeout)
        assert isinstance(done, Completed)
        return done

    def connect(self) -> None:
        _call("connect", self.host, tuple(self._opener))

    def close(self) -> None:
        _call("close", tuple(self._opener))
