"""A shell through which the lab learns what a check's own commands gave."""

from collections.abc import Callable, Sequence

from slurmlab.core.shell import DEFAULT_TIMEOUT, Completed, Shell


class OverheardShell(Shell):
    def __init__(self, shell: Shell, listener: Callable[[Completed], None]) -> None:
        super().__init__(shell.host, ())
        self._shell = shell
        self._listener = listener

    def run(
        self, command: str | Sequence[str], stdin: bytes = b"", timeout: float = DEFAULT_TIMEOUT
    ) -> Completed:
        done = self._shell.run(command, stdin, timeout)
        self._listener(done)
        return done

    def run_short(self, command: str | Sequence[str], stdin: bytes = b"") -> Completed:
        done = self._shell.run_short(command, stdin)
        self._listener(done)
        return done
