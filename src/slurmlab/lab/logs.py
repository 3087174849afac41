"""The controller's log, read from a mark."""

import re

from slurmlab.core.shell import Shell
from slurmlab.lab.daemons import LOG_DIR

PATH = f"{LOG_DIR}/slurmctld-ctl.log"
KILL = re.compile(r"New agent .*msg_type:(REQUEST_(?:KILL_\w+|TERMINATE_JOB))")
REQUEUED_VICTIM = re.compile(r"preempted JobId=(\d+)(?:_\d+\((\d+)\))? has been requeued")


class ControllerLog:
    """What slurmctld has logged since a mark. The first mark is set when the check starts."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self.mark()

    def mark(self) -> None:
        self._offset = int(self._shell.must(f"wc -c <{PATH}"))

    def text(self) -> str:
        return self._shell.must(f"tail -c +{self._offset + 1} {PATH}")

    def requeued_victims(self) -> list[int]:
        return [int(task or job) for job, task in REQUEUED_VICTIM.findall(self.text())]

    def kills(self) -> list[str]:
        """Return the kills that were sent to nodes. Only DebugFlags=Agent has them logged."""
        return KILL.findall(self.text())
