"""The questions that the poller asks Slurm."""

import re
import subprocess
from collections.abc import Callable
from typing import NamedTuple

from slurmlab.poller.rows import Rows, UnreadableRow
from slurmlab.poller.status import ACTIVE, COUNTS_AS

# Each of these would hide rows, or change their form.
FILTERS = [
    "ACCOUNT",
    "ARRAY",
    "FORMAT",
    "FORMAT2",
    "LICENSES",
    "NAMES",
    "PARTITION",
    "PRIORITY",
    "QOS",
    "SIBLING",
    "STATES",
    "USERS",
]
ENVIRONMENT = [
    "env",
    *(word for name in FILTERS for word in ("-u", f"SQUEUE_{name}")),
    *("-u", "SACCT_FORMAT", "SLURM_BITSTR_LEN=0", "SLURM_TIME_FORMAT=%s"),
]
QUERY_SECONDS = 120
# In a federation, the bits of a job's id from this one up name the cluster that it came from.
FIRST_FEDERATED_ID = 1 << 26
# Whatever the exit status. Other errors, such as about an old line of slurm.conf, do no harm.
LOST_IN_MID_QUERY = re.compile(r"(?i)error: .*(slurmdbd|database|persist|socket|connection)")


class Reply(NamedTuple):
    status: int
    stdout: str
    stderr: str


Runner = Callable[[list[str]], Reply]


class QueryFailed(Exception):
    pass


def run_locally(argv: list[str]) -> Reply:
    try:
        done = subprocess.run(argv, capture_output=True, text=True, timeout=QUERY_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return Reply(1, "", str(error))
    return Reply(done.returncode, done.stdout, done.stderr)


class Queries:
    def __init__(self, job_id: int, run: Runner) -> None:
        self._job_id = job_id
        self._run = run
        self._is_federated = job_id >= FIRST_FEDERATED_ID

    def controller(self, active_only: bool = False) -> Rows:
        states = [] if active_only else ["--states=all"]
        squeue = ["squeue", "--all", "--noheader", "--format=%i|%T", f"--jobs={self._job_id}"]
        reply = self._run([*ENVIRONMENT, *squeue, *states, *["--sibling"] * self._is_federated])
        # This is how squeue says that the controller has forgotten the job.
        if reply.status and "Invalid job id specified" in reply.stderr:
            return Rows("", self._job_id)
        if self._is_federated:
            reply = reply._replace(stdout=_live_copies(reply.stdout))
        return self._rows("squeue", reply)

    def accounting(self, submitted_after: float = 0) -> Rows | None:
        """Return accounting's rows, or None on a cluster that keeps no accounts."""
        sacct = ["sacct", "--allocations", "--noheader", "--parsable2", f"--jobs={self._job_id}"]
        sacct += ["--federation"] * self._is_federated
        reply = self._run([*ENVIRONMENT, *sacct, "--format=JobID,State,Submit"])
        if "accounting storage is disabled" in reply.stderr:
            return None

        def is_older_namesake(row: str) -> bool:
            submitted = row.rpartition("|")[2]
            return submitted.isdigit() and int(submitted) < int(submitted_after)

        recent = [row for row in reply.stdout.splitlines() if not is_older_namesake(row)]
        return self._rows("sacct", reply._replace(stdout="\n".join(recent)))

    def backlog(self) -> int | None:
        """Return how many records the controller has yet to hand to accounting, if it says."""
        size = re.search(r"DBD Agent queue size:\s*(\d+)", self._run(["sdiag"]).stdout)
        return int(size[1]) if size else None

    def _rows(self, command: str, reply: Reply) -> Rows:
        if reply.status or LOST_IN_MID_QUERY.search(reply.stderr):
            raise QueryFailed(f"{command} failed: {reply.stderr.strip()[-300:]}")
        try:
            return Rows(reply.stdout, self._job_id)
        except UnreadableRow as error:
            raise QueryFailed(f"{command} failed: {error}") from None


def _live_copies(text: str) -> str:
    """Return the rows of a federated job without the REVOKED ones, and with an active one last.

    Each cluster has a copy of the job, and revokes it if another one runs it. The last row wins, so
    an active copy wins over one of an earlier attempt.
    """
    rows = (row for row in text.splitlines() if not row.endswith("|REVOKED"))
    return "\n".join(sorted(rows, key=lambda row: COUNTS_AS.get(row.partition("|")[2]) in ACTIVE))
