"""Runs commands on a host with a deadline, through one shell that is kept open."""

import base64
import contextlib
import os
import secrets
import selectors
import shlex
import subprocess
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from slurmlab.core.errors import InputError, LabError

COMMAND_NOT_FOUND = 127
DEFAULT_TIMEOUT = 60.0
# The host ends a command at its deadline. This much later, the host itself counts as lost.
GRACE_SECONDS = 15.0


@dataclass(frozen=True)
class Completed:
    command: str
    status: int
    stdout: str
    stderr: str

    @property
    def ok(self) -> bool:
        return self.status == 0

    @property
    def output(self) -> str:
        return (self.stdout + self.stderr).strip()

    def __bool__(self) -> bool:
        # It could mean that the command succeeded, or that it printed something.
        raise InputError(
            f"the result of {self.command} is neither true nor false. Use its .ok or its .stdout."
        )


class ConnectionLost(LabError):
    """The shell on the host has gone, in the middle of a command or before it."""


class Shell:
    """Runs commands on one host.

    `opener` is any command that gives a POSIX shell on its standard input and output. `errors`
    says what becomes of output that is not UTF-8.
    """

    def __init__(self, host: str, opener: Sequence[str], errors: str = "replace") -> None:
        self.host = host
        self._errors = errors
        self._opener = opener
        self._process: subprocess.Popen[bytes] | None = None
        self._turn = threading.Lock()

    def run(
        self, command: str | Sequence[str], stdin: bytes = b"", timeout: float = DEFAULT_TIMEOUT
    ) -> Completed:
        """Run a command.

        A text is a shell script, and a list is one command whose words stay as they are.
        """
        return self.execute(command, stdin, timeout)

    def run_short(self, command: str | Sequence[str], stdin: bytes = b"") -> Completed:
        """Run one of slurmlab's own commands that ends by itself. A lab has a quicker way."""
        return self.run(command, stdin)

    def execute(
        self, command: str | Sequence[str], stdin: bytes, timeout: float | None
    ) -> Completed:
        """Hand a command to the open shell.

        With no `timeout` the host does not end it, which saves starting two programs. If it hangs
        all the same, the shell is given up.
        """
        script = command if isinstance(command, str) else shlex.join(command)
        began = time.monotonic()
        with self._turn:
            try:
                status, stdout, stderr = self._exchange(script, stdin, timeout)
            except BaseException:
                # Half an answer would be taken for the next command's.
                self.close()
                raise
        seconds = time.monotonic() - began
        if status in (124, 137) and timeout is not None and seconds >= timeout:
            raise LabError(f"{self.host}: no answer within {timeout:.0f} s from: {script[:200]}")
        return Completed(script, status, self._text(stdout), self._text(stderr))

    def must(
        self, command: str | Sequence[str], stdin: bytes = b"", timeout: float | None = None
    ) -> str:
        """Run a command of the lab's own housekeeping, whose failure says nothing about Slurm."""
        done = self.run(command, stdin, timeout) if timeout else self.run_short(command, stdin)
        if not done.ok:
            raise LabError(f"{self.host}: status {done.status} from {done.command}\n{done.output}")
        return done.stdout

    def connect(self) -> None:
        """Start the shell ahead of its first command, without waiting for it."""
        with self._turn:
            if not self._process:
                self._open()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            with contextlib.suppress(BrokenPipeError), process:
                pass

    def _open(self) -> None:
        pipe = subprocess.PIPE
        # In a session of its own, it survives Ctrl-C and can still clean up.
        self._process = subprocess.Popen(
            self._opener, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )

    def _exchange(
        self, script: str, stdin: bytes, timeout: float | None
    ) -> tuple[int, bytes, bytes]:
        if self._process and self._process.poll() is not None:
            self.close()
        if not self._process:
            self._open()
        mark = secrets.token_hex(12)
        if timeout is None:
            run, timeout = f"(eval {shlex.quote(script)})", DEFAULT_TIMEOUT
        else:
            run = f"timeout -k 2 {timeout:.1f} sh -c {shlex.quote(script)}"
        feed = f"printf %s {base64.b64encode(stdin).decode()} | base64 -d"
        request = f"{feed} | {run}" if stdin else f"{run} </dev/null"
        request += f"; printf '{mark}%03d' $?; printf {mark}000 >&2\n"
        stdout, stderr = self._converse(request.encode(), mark.encode(), timeout + GRACE_SECONDS)
        stdout, _, status = stdout.rpartition(mark.encode())
        return int(status[:3]), stdout, stderr.rpartition(mark.encode())[0]

    def _converse(self, request: bytes, mark: bytes, timeout: float) -> tuple[bytes, bytes]:
        process: Any = self._process
        received = {process.stdout: bytearray(), process.stderr: bytearray()}
        unsent = memoryview(request)
        deadline = time.monotonic() + timeout
        os.set_blocking(process.stdin.fileno(), False)
        with selectors.DefaultSelector() as selector:
            selector.register(process.stdin, selectors.EVENT_WRITE)
            for stream in received:
                selector.register(stream, selectors.EVENT_READ)
            while selector.get_map():
                ready = selector.select(deadline - time.monotonic())
                if not ready or time.monotonic() > deadline:
                    raise LabError(f"{self.host} did not answer within {timeout:.0f} s")
                for key, _ in ready:
                    if key.fileobj is process.stdin:
                        try:
                            unsent = unsent[os.write(key.fd, unsent) :]
                        except BrokenPipeError:
                            unsent = unsent[:0]
                        finished = not unsent
                    else:
                        chunk, so_far = os.read(key.fd, 1 << 16), received[key.fileobj]
                        so_far += chunk
                        finished = not chunk or mark in so_far[-len(chunk) - len(mark) - 3 : -3]
                    if finished:
                        selector.unregister(key.fileobj)
        stdout, stderr = map(bytes, received.values())
        if mark not in stdout or mark not in stderr:
            raise ConnectionLost(
                f"lost the connection to {self.host}. {self._text(stderr)[-500:]}".strip()
            )
        return stdout, stderr

    def _text(self, data: bytes) -> str:
        return data.decode(errors=self._errors)
