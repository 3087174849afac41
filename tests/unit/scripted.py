"""A clock and a shell for testing how waits read given output. No check's outcome rests on them."""

import shlex

from slurmlab.core.clock import Clock
from slurmlab.core.shell import Completed, Shell


class StillClock(Clock):
    """It moves only when somebody sleeps."""

    time = 0.0

    def now(self):
        return self.time

    def sleep(self, seconds):
        self.time += seconds


class ScriptedShell(Shell):
    """Answers each command with the text that was last set, by now, for a word in it."""

    def __init__(self, clock):
        super().__init__("scripted", ())
        self.clock, self.seconds_per_command = clock, 0
        self._answers, self.commands = [], []

    def answer(self, word, text, at=0):
        self._answers.append((at, word, text))

    def run(self, command, stdin=b"", timeout=60):
        script = command if isinstance(command, str) else shlex.join(command)
        self.commands.append(script)
        self.clock.sleep(self.seconds_per_command)
        due = [it for at, word, it in self._answers if at <= self.clock.now() and word in script]
        return Completed(script, 0, due[-1] if due else "", "")


def record(state, job=7, **fields):
    """A job as `scontrol show job` prints it."""
    usual = {"JobState": state, "Reason": "None", "Priority": 1, "Restarts": 0, "ExitCode": "0:0"}
    fields = usual | {"ReqNodeList": "(null)", "NodeList": "(null)"} | fields
    return f"JobId={job}\n   {' '.join(f'{key}={it}' for key, it in fields.items())}\n"
