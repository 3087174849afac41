"""A run's folder on the site, whose name marks its jobs. Only jobs with the mark are cancelled."""

import contextlib
import platform
import re
import secrets
import shlex
from collections.abc import Iterable

from slurmlab.core.clock import HOST_CLOCK, Deadline
from slurmlab.core.errors import LabError
from slurmlab.core.paths import user_cache
from slurmlab.core.shell import Completed
from slurmlab.jobs.client import job_id_in
from slurmlab.jobs.commands import Commands, Unanswered, require_answer
from slurmlab.sites.connection import Connection
from slurmlab.sites.inventory import Site
from slurmlab.slurm.records import FINAL_STATES

PREFIX = "slurmlab-run-"
HEARTBEAT_SECONDS = 60
# A run from another machine counts as dead after so long without a sign of life.
SILENT_MINUTES = 15
CANCEL_SECONDS = 120
# A controller that let sbatch time out may still take the job. It is awaited for so long.
LATE_MINUTES = 3
# The request had left when sbatch gave up.
UNANSWERED = re.compile(r"timed out|Zero Bytes|reset by peer|receive failure|missing socket")


class RunFolder:
    """A run's folder on the site. Its name is the mark, in each job's name and working folder.

    Each submission leaves a file `id`. An empty one means that sbatch got no answer.
    """

    def __init__(self, connection: Connection, folder: str, user: str, cluster: str) -> None:
        self.folder = folder
        self.mark = folder.rpartition("/")[2]
        self._shell = connection
        self._commands = Commands(connection)
        self._user = user
        self._cluster = cluster
        self._beaten = HOST_CLOCK.now()
        # Whether something was submitted since the queue was last seen to be rid of the run.
        self.may_have_jobs = False

    @classmethod
    def begin(cls, connection: Connection, site: Site, user: str, cluster: str) -> "RunFolder":
        """Clean up after dead runs, and make this run's folder. The caller has the lock."""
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
                earlier = cls(connection, path.removesuffix("/owner"), user, cluster)
                earlier.cancel_all()
                earlier._remove()
        run_folder = cls(connection, f"{parent}/{PREFIX}{secrets.token_hex(6)}", user, cluster)
        folder = shlex.quote(run_folder.folder)
        note = f"printf '%s\\n' {shlex.quote(owner)} {whose} >{folder}/owner"
        connection.must(f"mkdir -m 700 {folder} && {note}")
        return run_folder

    def beat(self) -> None:
        if HOST_CLOCK.now() - self._beaten > HEARTBEAT_SECONDS:
            self._beaten = HOST_CLOCK.now()
            self._shell.must(["touch", f"{self.folder}/owner"])

    def is_marked(self, name: str, working_folder: str) -> bool:
        """Return whether a job is this run's. A site's job_submit.lua may rename a job."""
        return name == self.mark or working_folder.startswith(f"{self.folder}/")

    def try_out(self, folder: str, words: list[str], script: bytes) -> Completed:
        sbatch = shlex.join(["sbatch", "--test-only", *words])
        done = self._shell.run(f"cd {shlex.quote(folder)} && {sbatch}", script)
        return require_answer(done, "sbatch --test-only")

    def submit(self, folder: str, words: list[str], script: bytes) -> tuple[Completed, int | None]:
        """Return what sbatch said, and the job's id unless it was refused."""
        sbatch = shlex.join(["sbatch", "--parsable", *words])
        self.may_have_jobs = True
        # The id is on record even if the connection is lost this very moment.
        done = self._shell.run(f"cd {shlex.quote(folder)} && {sbatch} >id && cat id", script)
        if not done.ok:
            if not UNANSWERED.search(done.stderr):
                self._shell.must(["rm", "-f", f"{folder}/id"])
            return done, None
        job_id = job_id_in(done.stdout)
        elsewhere = re.search(rf"(?m)^{job_id};(\S+)$", done.stdout)
        if elsewhere and elsewhere[1].lower() != self._cluster.lower():
            self._commands.must("scancel", f"--clusters={elsewhere[1]}", job_id)
            raise LabError(
                f"the site's rules sent job {job_id} to the cluster {elsewhere[1]}, not "
                f"{self._cluster}, so it was cancelled. Set SLURM_CLUSTERS in site_setup."
            )
        return done, job_id

    def cancel(self, job_ids: Iterable[int | str]) -> None:
        """Cancel jobs on which the caller has just seen the mark."""
        self._commands.run("scancel", f"--user={self._user}", *job_ids)

    def _marked(self) -> dict[str, set[str]]:
        """Return the states of each job that has the mark."""
        squeue = ("squeue", "--all", "--noheader", "--states=all", f"--user={self._user}")
        states: dict[str, set[str]] = {}
        for line in self._commands.must(*squeue, "--format=%F|%T|%j|%Z").splitlines():
            row = line.split("|", 3)
            if len(row) == 4 and self.is_marked(*row[2:]):
                states.setdefault(row[0], set()).add(row[1])
        return states

    def _find(self, *tests: str) -> list[str]:
        find = ["find", self.folder, "-maxdepth", "2", "-name", "id", *tests]
        return self._shell.must(find).splitlines()

    def _is_awaiting(self, jobs: Iterable[str]) -> bool:
        """Put the jobs that came late on record, and tell whether one more may come."""
        if not (unanswered := self._find("-empty")):
            return False
        recorded = {it.partition(";")[0] for it in self._find("-exec", "cat", "{}", "+")}
        for path, job_id in zip(unanswered, set(jobs) - recorded, strict=False):
            self._shell.must(f"echo {shlex.quote(job_id)} >{shlex.quote(path)}")
        return bool(self._find("-empty", "-mmin", f"-{LATE_MINUTES}"))

    def cancel_all(self) -> None:
        cancelled: set[str] = set()
        trouble = ""
        for _ in Deadline(CANCEL_SECONDS + 60 * LATE_MINUTES * bool(self._find("-empty"))):
            try:
                jobs = self._marked()
            except Unanswered as error:
                trouble = str(error)
                continue
            # One that is COMPLETING may be on its way back into the queue, until it is cancelled.
            active = [
                job_id
                for job_id, states in jobs.items()
                if states - FINAL_STATES - ({"COMPLETING"} if job_id in cancelled else set())
            ]
            if active:
                self.cancel(active)
                cancelled.update(active)
            if not self._is_awaiting(jobs) and not active:
                self.may_have_jobs = False
                return
            trouble = f"{', '.join(active)} stayed in the queue"
        raise LabError(f"could not cancel the run's jobs: {trouble}. The next run tries again.")

    def close(self) -> None:
        """Cancel the run's jobs and remove the folder, which stays as long as a job may."""
        self.cancel_all()
        if self._find("-empty"):
            raise LabError(
                f"sbatch timed out, and its job has not come within {LATE_MINUTES} minutes. If it "
                f"still does, it is called {self.mark}, and the next run cancels it."
            )
        self._remove()

    def _remove(self) -> None:
        self._shell.run(["rm", "-rf", "--", self.folder])


def _this_machine() -> str:
    path = user_cache() / "machine"
    path.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError), path.open("x", encoding="utf-8") as file:
        file.write(secrets.token_hex(8))
    # Several login nodes may share that file.
    return f"{path.read_text(encoding='utf-8')} {platform.node()}"
