"""A gate holds a job's script until the check opens it."""

import secrets
import shlex

from slurmlab.core.errors import InputError
from slurmlab.core.shell import Shell
from slurmlab.jobs.history import History
from slurmlab.jobs.job import GATE_FILE


class Gate:
    def __init__(self, shell: Shell, history: History, folder: str, pause: float = 0.1) -> None:
        self._pause = pause
        self._shell = shell
        self._was_opened = self._is_in_a_script = False
        self._history = history
        self._latch = shlex.quote(f"{folder}{GATE_FILE}{secrets.token_hex(4)}")

    @property
    def wait(self) -> str:
        """A line of bash that returns once the gate is open."""
        self._is_in_a_script = True
        is_open = f'[ -e {self._latch} ] || [ -e {self._latch}-"${{SLURM_ARRAY_TASK_ID-}}" ]'
        # Reading from a silent pipe pauses without a process, which matters for 64 tasks.
        return f"until {is_open}; do read -rt {self._pause} -u 9 || :; done 9<> <(:)"

    def open(self, *tasks: int) -> None:
        """Open it for good: for everyone, or for these tasks of an array."""
        self._was_opened = True
        which = f" for task {', '.join(map(str, tasks))}" if tasks else ""
        self._history.mark("gate", f"gate opened{which}")
        latches = [f"{self._latch}-{task}" for task in tasks] or [self._latch]
        self._shell.must(f"touch {' '.join(latches)}")

    def require_use(self) -> None:
        if self._was_opened and not self._is_in_a_script:
            raise InputError(
                "a gate was opened, but no script had its `wait`, so it held nothing. "
                'Does a text such as "{gate.wait}" lack its f?'
            )
