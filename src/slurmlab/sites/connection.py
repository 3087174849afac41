"""The one connection to a site. It is paced, it is logged, and it is never opened again."""

import os
import re
import secrets
from collections.abc import Sequence
from typing import Any

from slurmlab.core.clock import Clock
from slurmlab.core.errors import InputError, LabError
from slurmlab.core.shell import DEFAULT_TIMEOUT, Completed, Shell
from slurmlab.sites import batchmode
from slurmlab.sites.inventory import Site

LOGIN_SECONDS = 120
# None of these touches host key checking.
SSH_OPTIONS = (
    "ConnectionAttempts=1",
    # An open master is still used.
    "ControlMaster=no",
    "ClearAllForwardings=yes",
    "ForwardAgent=no",
    "ForwardX11=no",
    "RemoteCommand=none",
    "ServerAliveInterval=15",
)
# They would change what a command prints, or add options to a job.
CLEAR_ENVIRONMENT = r"""
[ -z "${SLURM_CLUSTERS:=${SBATCH_CLUSTERS-}}" ] && unset SLURM_CLUSTERS || export SLURM_CLUSTERS
for name in $(awk 'BEGIN { for (name in ENVIRON) print name }'); do case $name in
  SLURM_CLUSTERS|SLURM_CONF*|SLURM_JWT|SLURM_SACK_*|*[!A-Za-z0-9_]*) ;;
  SLURM_*|SACCT*|SALLOC_*|SBATCH_*|SCANCEL_*|SCONTROL_*|SINFO_*|SQUEUE_*|SRUN_*) unset "$name" ;;
esac; done
"""


class InterruptibleClock(Clock):
    """A clock whose pauses end on a signal. No command is cut short, so the connection survives."""

    is_interrupted = False

    def sleep(self, seconds: float) -> None:
        until = self.now() + seconds
        while not self.is_interrupted:
            if self.now() >= until:
                return
            super().sleep(min(0.1, until - self.now()))
        raise KeyboardInterrupt


class Connection(Shell):
    def __init__(self, site: Site) -> None:
        ssh = ["-T", *(f"-o{it}" for it in SSH_OPTIONS), *site.ssh]
        # `module` exists only in a login shell.
        local = [os.environ.get("SHELL") or "sh", "-l"] if site.setup else ["sh"]
        super().__init__(site.name, batchmode.ssh_command(ssh) if site.ssh else local)
        self.log: list[dict[str, Any]] = []
        self.setup_said = ""
        # The cluster that SLURM_CLUSTERS turns Slurm's commands to, if it is set.
        self.cluster = ""
        self.clock = InterruptibleClock()
        self._setup = site.setup
        self._pause = 60 / site.commands_per_minute
        self._began = self.clock.now()
        self._next_turn = 0.0
        self._was_opened = False
        self._loss = ""

    @property
    def sacct_options(self) -> list[str]:
        """The options that turn sacct to the chosen cluster, since it ignores SLURM_CLUSTERS."""
        return [f"--clusters={self.cluster}"] if self.cluster else []

    def choose_cluster(self) -> None:
        named = self.must('echo "${SLURM_CLUSTERS-}"').strip()
        if named.lower() == "all" or not re.fullmatch(r"[\w.-]*", named):
            raise InputError(
                f"SLURM_CLUSTERS is {named!r} at {self.host}, and a run accepts one cluster. "
                "Set it to one name in site_setup."
            )
        self.cluster = named

    def run(
        self, command: str | Sequence[str], stdin: bytes = b"", timeout: float = DEFAULT_TIMEOUT
    ) -> Completed:
        if self._loss:
            raise LabError(self._loss)
        if not isinstance(command, str) and command[0] in ("env", "sacct") and "sacct" in command:
            after = command.index("sacct") + 1
            command = [*command[:after], *self.sacct_options, *command[after:]]
        self.clock.sleep(self._next_turn - self.clock.now())
        self._next_turn = self.clock.now() + self._pause
        try:
            return super().run(command, stdin, timeout)
        except (LabError, OSError) as error:
            if not self._process:
                self._loss = str(error)
            raise LabError(str(error)) from None

    def _exchange(
        self, script: str, stdin: bytes, timeout: float | None
    ) -> tuple[int, bytes, bytes]:
        if not self._was_opened:
            self._open()
        entry = self._note(script)
        entry["status"], stdout, stderr = super()._exchange(script, stdin, timeout)
        return entry["status"], stdout, stderr

    def _note(self, command: str) -> dict[str, Any]:
        at = round(self.clock.now() - self._began, 2)
        self.log.append({"at": at, "command": command.strip(), "status": None})
        return self.log[-1]

    def _open(self) -> None:
        if self._was_opened:
            raise LabError(f"lost the connection to {self.host}")
        self._was_opened = True
        super()._open()
        try:
            self._in_the_login_shell("/bin/sh -c '{marks}'")
        except LabError as error:
            said = str(error).removeprefix(f"lost the connection to {self.host}.").splitlines()
            # Before ssh's last words stand a banner, and whatever a profile prints.
            cause = " ".join(it.strip() for it in said[-2:] if not re.match(r"\s*\w+=", it))
            raise LabError(
                f"could not log in to {self.host}, and did not try again: {cause}"
            ) from None
        if self._setup:
            # Anything but plain module commands may hold a secret.
            is_plain = re.fullmatch(r"((module|ml) [\w ./+-]+[;\n]?\s*)+", self._setup)
            self._note(self._setup if is_plain else "(site_setup)")
        self.setup_said = self._in_the_login_shell(
            "exec /bin/sh -c '{marks}; exec /bin/sh'", self._setup
        )
        self._note(CLEAR_ENVIRONMENT)
        self._in_the_login_shell("{marks}", CLEAR_ENVIRONMENT)
        self._next_turn = self.clock.now() + self._pause

    def _in_the_login_shell(self, line: str, before: str = "") -> str:
        """Send a line to the user's own shell, and return its standard error.

        `line` must mean the same to sh and csh. csh reads ahead, so each is sent on its own.
        """
        halves = secrets.token_hex(6), secrets.token_hex(6)
        mark = "printf %s%s000 {} {}".format(*halves)
        request = f"{before}\n{line.format(marks=f'{mark}; {mark} >&2')}\n"
        _, stderr = self._converse(request.encode(), "".join(halves).encode(), LOGIN_SECONDS)
        return stderr.decode(errors="replace").partition("".join(halves))[0].strip()
