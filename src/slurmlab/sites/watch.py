"""Watching on a real site: only this run's jobs, gently, and with time for a queue."""

from collections.abc import Callable

from slurmlab.core.clock import Deadline
from slurmlab.core.errors import CheckFailed, LabError
from slurmlab.jobs.commands import PARSABLE, Commands, accepted
from slurmlab.jobs.watch import WAIT_SECONDS, Impossible, Watch
from slurmlab.sites.connection import Connection
from slurmlab.sites.run_folder import RunFolder
from slurmlab.slurm.records import JobRecord, NodeRecord

MAX_PAUSE = 10


class StillQueued(LabError):
    pass


class OwnJobs(Commands):
    def __init__(self, connection: Connection, run_folder: RunFolder | None) -> None:
        super().__init__(connection)
        self.ids: list[int] = []
        self._run_folder = run_folder
        self._latest: dict[int, list[JobRecord]] = {}

    def of(self, job_id: int) -> list[JobRecord]:
        """Return a job's records. There are none if its id has gone to another job."""
        command = f"scontrol --all show job {job_id:d}"
        done = self.shell.run(f"{PARSABLE} {command}")
        if "Invalid job id" in done.output or not self._run_folder:
            return []
        self._run_folder.beat()
        records = JobRecord.parse_all(accepted(done, command))
        marked = self._run_folder.is_marked
        return [it for it in records if marked(it.fields["JobName"], it.fields["WorkDir"])]

    def job_records(self) -> list[JobRecord]:
        for job_id in self.ids:
            if job_id not in self._latest or not all(it.is_final for it in self._latest[job_id]):
                self._latest[job_id] = self.of(job_id)
        return [record for records in self._latest.values() for record in records]


class SiteWatch(Watch):
    def __init__(
        self, connection: Connection, run_folder: RunFolder | None, wait_seconds: int
    ) -> None:
        self.own = OwnJobs(connection, run_folder)
        super().__init__(self.own, lambda: None, clock=connection.clock)
        self.connection = connection
        self.after_look: Callable[[], None] = lambda: None
        self._wait_seconds = wait_seconds

    def poll(self) -> None:
        super().poll()
        self.after_look()

    def look_at_nodes(self) -> dict[str, NodeRecord]:
        """Look at no node, since a site may have thousands."""
        return {}

    def require_no_stall(self, state: str, within: float = 0) -> None:
        """No check that runs on a site waits for a state that passes by itself."""

    def deadline(self, timeout: float) -> Deadline:
        """`wait_seconds` takes the place of the usual wait, and a longer one is added to it."""
        seconds = self._wait_seconds + max(0, timeout - WAIT_SECONDS)
        return Deadline(seconds, clock=self.clock, pace=lambda spent: min(spent / 8, MAX_PAUSE))

    def _impossible(self, missed: str, reason: Impossible) -> Exception:
        if any(not self.records[it] for it in self.forgotten):
            return LabError(f"{missed} in view: Slurm forgot it between two polls")
        return super()._impossible(missed, reason)

    def _timed_out(self, message: str, last_seen: str, slowest: float) -> Exception:
        for job_id, records in self.records.items():
            for it in records:
                if it.state in ("PENDING", "CONFIGURING"):
                    state = f"still {it.state}, for Slurm's reason {it.reason}"
                    return StillQueued(f"{message}: {self.name_of(job_id)} is {state}")
        message += f": {last_seen}" if last_seen else ""
        if self._wait_seconds < WAIT_SECONDS:
            return LabError(f"{message}, which is too short a wait to tell")
        return CheckFailed(message)
