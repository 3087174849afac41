"""A run's folder on the site, which records its jobs. Only jobs recorded there are cancelled."""

import contextlib
import platform
import re
import secrets
import shlex
import time

from slurmlab.errors import LabError
from slurmlab.paths import user_cache
from slurmlab.polling import Deadline
from slurmlab.sites.connection import Connection
from slurmlab.sites.inventory import Site
from slurmlab.slurm.commands import Commands

PREFIX = "slurmlab-run-"
HEARTBEAT_SECONDS = 60
# A run from another machine counts as dead after so long without a sign of life.
SILENT_MINUTES = 15
CANCEL_SECONDS = 120


class Ledger:
    """The folder's name is the run's mark. It stands in each job's name and working folder."""

    def __init__(self, connection: Connection, folder: str, user: str) -> None:
        self.folder = folder
        self.mark = folder.rpartition("/")[2]
        self._shell = connection
        self._commands = Commands(connection)
        self._user = user
        self._beaten = time.monotonic()

    @classmethod
    def begin(cls, connection: Connection, site: Site, user: str, cluster: str) -> "Ledger":
        """Cleans up after dead runs first. The caller holds this machine's lock on the site."""
        enter = "cd && cd -- " + shlex.quote(re.sub(r"^~(/|$)", "./", site.folder))
        done = connection.run(f"{enter} && pwd -P")
        if not done.ok:
            raise LabError(f"site_folder: {done.output}")
        parent, owner = done.stdout.strip(), f"{_this_machine()} {site.name}"
        # Several clusters may share a home.
        whose = shlex.quote(f"cluster {cluster}")
        dead = connection.must(
            f"find {shlex.quote(parent)}/{PREFIX}*/owner -user {shlex.quote(user)} "
            f"-exec grep -qxF {whose} {{}} \\; "
            f"\\( -mmin +{SILENT_MINUTES} -o -exec grep -qxF {shlex.quote(owner)} {{}} \\; \\) "
            "-print 2>/dev/null; true"
        )
        for path in dead.splitlines():
            if re.fullmatch(rf"{re.escape(parent)}/{PREFIX}[0-9a-f]{{12}}/owner", path):
                cls(connection, path.removesuffix("/owner"), user).close()
        ledger = cls(connection, f"{parent}/{PREFIX}{secrets.token_hex(6)}", user)
        folder = shlex.quote(ledger.folder)
        note = f"printf '%s\\n' {shlex.quote(owner)} {whose} >{folder}/owner"
        connection.must(f"mkdir -m 700 {folder} && {note}")
        return ledger

    def beat(self) -> None:
        if time.monotonic() - self._beaten > HEARTBEAT_SECONDS:
            self._beaten = time.monotonic()
            self._shell.must(["touch", f"{self.folder}/owner"])

    def is_marked(self, name: str, working_folder: str) -> bool:
        """A site's job_submit.lua may rename a job."""
        return name == self.mark or working_folder.startswith(f"{self.folder}/")

    def _marked(self) -> tuple[dict[str, set[str]], set[str]]:
        """The states of the marked jobs that are recorded, and the ids of those that are not."""
        find = ["find", self.folder, "-maxdepth", "2", "-name", "id", "-exec", "cat", "{}", "+"]
        recorded = set(re.findall(r"(?m)^(\d+)(?:;\S+)?$", self._shell.must(find)))
        squeue = ("squeue", "--all", "--noheader", f"--user={self._user}", "--format=%F|%T|%j|%Z")
        states: dict[str, set[str]] = {}
        for row in (line.split("|", 3) for line in self._commands.must(*squeue).splitlines()):
            if len(row) == 4 and self.is_marked(*row[2:]):
                states.setdefault(row[0], set()).add(row[1])
        return {job: it for job, it in states.items() if job in recorded}, states.keys() - recorded

    def cancel_all(self) -> set[str]:
        """Returns the marked jobs whose ids sbatch never gave, and which are left alone."""
        cancelled: set[str] = set()
        for _ in Deadline(CANCEL_SECONDS):
            jobs, unrecorded = self._marked()
            # One that is COMPLETING may be on its way back into the queue, until it is cancelled.
            active = [it for it in jobs if jobs[it] != {"COMPLETING"} or it not in cancelled]
            if not active:
                return unrecorded
            self._commands.run("scancel", f"--user={self._user}", *active)
            cancelled.update(active)
        raise LabError(f"could not cancel the jobs {', '.join(active)}. The next run tries again.")

    def close(self) -> None:
        """The folder stays for as long as one of its jobs may."""
        if unrecorded := self.cancel_all():
            raise LabError(
                f"sbatch gave no id for job {', '.join(sorted(unrecorded))}, which has the mark "
                f"{self.mark}. It is left alone: cancel it yourself."
            )
        self._shell.run(["rm", "-rf", "--", self.folder])


def _this_machine() -> str:
    path = user_cache() / "machine"
    path.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError), path.open("x", encoding="utf-8") as file:
        file.write(secrets.token_hex(8))
    # Several login nodes may share that file.
    return f"{path.read_text(encoding='utf-8')} {platform.node()}"
