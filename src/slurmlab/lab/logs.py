"""The daemons' logs, read from a mark."""

import re

from slurmlab.core.errors import LabError
from slurmlab.core.shell import Shell
from slurmlab.lab.cluster import Lab
from slurmlab.lab.daemons import LOG_DIR
from slurmlab.scenarios.hosts import CONTROLLER

PATH = f"{LOG_DIR}/slurmctld-ctl.log"
DAEMONS_LOG = re.compile(r"[a-z]+d-[a-z0-9]+\.(log|stderr)")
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


class LogReader:
    """Reads the logs of one host, or of all, as one log in the order of time."""

    def __init__(self, lab: Lab, host: str | None) -> None:
        lab.member(host or CONTROLLER)
        # All logs are in one volume, so any host that runs can read those of one that is dead.
        if not (running := [name for name, it in lab.members().items() if it.running]):
            raise LabError(f"The lab {lab.name} has stopped. Bring it back with `slurmlab up`.")
        self._shell = lab.shell(running[0])
        self._pattern = f"*-{host or '*'}.*"
        # The start of each file, which tells it from the next of its name, and how far it was read.
        self._marks: dict[str, tuple[str, int]] = {}

    def read(self, most: int | None = None) -> list[str]:
        """Return the lines since the last call, or the last so many of each log."""
        listing = f'cd {LOG_DIR} && for it in {self._pattern}; do [ ! -f "$it" ] || '
        listing += 'echo "$it $(wc -c <"$it") $(head -n 1 "$it" | cksum)"; done'
        files = [it.split(" ", 2) for it in self._shell.must(listing).splitlines()]
        entries = []
        for name, size, start in (it for it in files if DAEMONS_LOG.fullmatch(it[0])):
            known, done = self._marks.get(name, (start, 0))
            done = done if known == start and done <= int(size) else 0
            self._marks[name] = (start, int(size))
            if done < int(size):
                part = f"head -c {size} {LOG_DIR}/{name} | tail -c +{done + 1}"
                lines = self._shell.run(part).stdout.splitlines()
                if name.startswith("slurm") and name.endswith(".stderr"):
                    lines = self._not_logged(name, lines)
                elif not name.startswith("slurm"):
                    # munged and MariaDB say much that is of no account.
                    lines = [it for it in lines if re.search(r"(?i)error[:\]]", it)]
                entries += _stamped(
                    name, lines if most is None else lines[max(0, len(lines) - most) :]
                )
        return [line for _, line in sorted(entries, key=lambda it: it[0])]

    def _not_logged(self, name: str, lines: list[str]) -> list[str]:
        """A daemon prints all that it logs. Return the errors from before it had opened its log."""
        errors = [it for it in lines if re.search("(error|fatal): ", it)]
        log = f"{LOG_DIR}/{name.removesuffix('.stderr')}.log"
        logged = self._shell.run(f"grep -aE '(error|fatal): ' {log}").stdout if errors else ""
        known = set(re.findall("(?:error|fatal): .*", logged))
        return [it for it in errors if known.isdisjoint(re.findall("(?:error|fatal): .*", it))]


def _stamped(file: str, lines: list[str]) -> list[tuple[str, str]]:
    """Return each line with its time, and with its daemon and host before it."""
    daemon, _, host = file.rpartition(".")[0].partition("-")
    stamped, time = [], "" if file.endswith(".log") or not daemon.startswith("slurm") else "last"
    for line in lines:
        if found := re.match(r"\[?(\d{4}-\d\d-\d\d)[T ] ?(\d?\d:[\d:.]+)", line):
            time = f"{found[1]} {found[2].zfill(8)}"
        stamped.append((time, f"{host:5} {daemon:9} {line}\n"))
    return stamped
