"""The lab's containers as testinfra hosts."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from testinfra.backend.base import BaseBackend, CommandResult
from testinfra.host import Host

from slurmlab.core.errors import InputError
from slurmlab.core.shell import Completed, Shell
from slurmlab.jobs.overheard import OverheardShell
from slurmlab.lab.cluster import Lab


class StrictResult(CommandResult):
    def __bool__(self) -> bool:
        # testinfra's own is always true, also for a command that failed.
        raise InputError("a command's result is neither true nor false. Use its .succeeded.")


class ShellBackend(BaseBackend):
    """Unlike testinfra's own backends, it gives every command a deadline."""

    NAME = "slurmlab"

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell.host)
        self._shell = shell
        self._encoding = "utf-8"

    def run(self, command: str, *args: str, **kwargs: Any) -> CommandResult:
        done = self._shell.run(self.get_command(command, *args))
        return StrictResult(self, done.status, done.command.encode(), done.stdout, done.stderr)


class Hosts(Mapping[str, Host]):
    """By host name. Commands run as root."""

    def __init__(self, lab: Lab, listener: Callable[[Completed], None]) -> None:
        self._listener = listener
        self._lab = lab

    def __getitem__(self, name: str) -> Host:
        if name not in self._lab.members():
            raise KeyError(name)
        backend = ShellBackend(OverheardShell(self._lab.shell(name), self._listener))
        host = Host(backend)
        backend.set_host(host)
        return host

    def __iter__(self) -> Iterator[str]:
        return iter(self._lab.members())

    def __len__(self) -> int:
        return len(self._lab.members())

    @property
    def compute(self) -> list[str]:
        return self._lab.nodes
