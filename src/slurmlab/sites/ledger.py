"""A run's folder on the site, which records its jobs. Only jobs recorded there are cancelled."""

import contextlib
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
    def begin(cls, connection: Connection, site: Site, user: str) -> "Ledger":
        """Cleans up after dead runs first. The caller holds this machine's lock on the site."""
        enter = "cd && cd -- " + shlex.quote(re.sub(r"^~(/|$)", "./", site.folder))
        done = connection.run(f"{enter} && pwd -P")
        if not done.ok:
            raise LabError(f"site_folder: {done.output}")
        parent, owner = done.stdout.strip(), f"{_this_machine()} {site.name}"
        dead = connection.must(
            f"find {shlex.quote(parent)}/{PREFIX}*/owner -user {shlex.quote(user)} "
            f"\\( -mmin +{SILENT_MINUTES} -o -exec grep -qxF {shlex.quote(owner)} {{}} \\; \\) "
            "-print 2>/dev/null; true"
        )
        for path in dead.splitlines():
            if re.fullmatch(rf"{re.escape(parent)}/{PREFIX}[0-9a-f]{{12}}/owner", path):
                cls(connection, path.removesuffix("/owner"), user).close()
        ledger = cls(connection, f"{parent}/{PREFIX}{secrets.token_hex(6)}", user)
        folder = shlex.quote(ledger.folder)
        connection.must(f"mkdir -m 700 {folder} && echo {shlex.quote(owner)} >{folder}/owner")
        return ledger

    def beat(self) -> None:
        if time.monotonic() - self._beaten > HEARTBEAT_SECONDS:
            self._beaten = time.monotonic()
            self._shell.must(["touch", f"{self.folder}/owner"])

    def is_marked(self, name: str, working_folder: str) -> bool:
        """A site's job_submit.lua may rename a job."""
        return name == self.mark or working_folder.startswith(f"{self.folder}/")

    def active(self) -> set[int]:
        """The recorded jobs that still carry the mark, and have not ended or begun to."""
        find = ["find", self.folder, "-maxdepth", "2", "-name", "id", "-exec", "cat", "{}", "+"]
        recorded = set(re.findall(r"(?m)^(\d+)(?:;\S+)?$", self._shell.must(find)))
        if not recorded:
            return set()
        squeue = ("squeue", "--all", "--noheader", f"--user={self._user}", "--format=%F|%T|%j|%Z")
        rows = (line.split("|", 3) for line in self._commands.must(*squeue).splitlines())
        return {
            int(row[0])
            for row in rows
            if len(row) == 4
            and row[0] in recorded
            and row[1] != "COMPLETING"
            and self.is_marked(*row[2:])
        }

    def cancel_all(self) -> None:
        for _ in Deadline(CANCEL_SECONDS):
            if not (active := sorted(self.active())):
                return
            self._commands.run("scancel", f"--user={self._user}", *active)
        raise LabError(f"could not cancel this run's jobs {active}. The next run will try again.")

    def close(self) -> None:
        """The folder stays for as long as one of its jobs may."""
        self.cancel_all()
        self._shell.run(["rm", "-rf", "--", self.folder])


def _this_machine() -> str:
    path = user_cache() / "machine"
    path.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError), path.open("x", encoding="utf-8") as file:
        file.write(secrets.token_hex(8))
    return path.read_text(encoding="utf-8")
