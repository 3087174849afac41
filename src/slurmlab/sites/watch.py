"""Watching on a real site: only this run's jobs, gently, and with time for a queue."""

from collections.abc import Callable
from typing import TypeVar

from slurmlab.errors import Contradiction, LabError
from slurmlab.polling import Deadline
from slurmlab.sites.connection import Connection
from slurmlab.sites.ledger import Ledger
from slurmlab.slurm.commands import PARSABLE, Commands, accepted
from slurmlab.slurm.records import JobRecord, NodeRecord
from slurmlab.slurm.watch import WAIT_SECONDS, Impossible, Watch

T = TypeVar("T")
LONGEST_PAUSE = 10


class StillQueued(LabError):
    pass


class OwnJobs(Commands):
    def __init__(self, connection: Connection, ledger: Ledger | None) -> None:
        super().__init__(connection)
        self.ids: list[int] = []
        self._ledger = ledger
        self._latest: dict[int, list[JobRecord]] = {}

    def of(self, job_id: int) -> list[JobRecord]:
        """None, if the id has gone to another job."""
        command = f"scontrol --all show job {job_id:d}"
        done = self.shell.run(f"{PARSABLE} {command}")
        if "Invalid job id" in done.output or not self._ledger:
            return []
        self._ledger.beat()
        records = JobRecord.parse_all(accepted(done, command))
        marked = self._ledger.is_marked
        return [it for it in records if marked(it.fields["JobName"], it.fields["WorkDir"])]

    def job_records(self) -> list[JobRecord]:
        for job_id in self.ids:
            if job_id not in self._latest or not all(it.is_final for it in self._latest[job_id]):
                self._latest[job_id] = self.of(job_id)
        return [record for records in self._latest.values() for record in records]


class SiteWatch(Watch):
    def __init__(self, connection: Connection, ledger: Ledger | None, wait_seconds: int) -> None:
        self.own = OwnJobs(connection, ledger)
        super().__init__(self.own, lambda: None)
        self.connection = connection
        self.after_look: Callable[[], None] = lambda: None
        self._wait_seconds = wait_seconds

    def look(self) -> None:
        super().look()
        self.after_look()

    def look_at_nodes(self) -> dict[str, NodeRecord]:
        """A site may have thousands."""
        return {}

    def require_no_stall(self, state: str, within: float = 0) -> None:
        """No check that runs on a site waits for a state that passes by itself."""

    def until(
        self,
        missed: str,
        condition: Callable[[], T | None],
        timeout: float | Deadline,
        last_seen: Callable[[], str] = str,
    ) -> T:
        deadline = timeout if isinstance(timeout, Deadline) else Deadline(timeout)
        while True:
            limit = self._wait_seconds + max(0, deadline.seconds - WAIT_SECONDS)
            is_last = deadline.elapsed >= limit
            self.look()
            try:
                if value := condition():
                    return value
            except Impossible as reason:
                if any(not self.records[it] for it in self.forgotten):
                    raise LabError(f"{missed} in view: Slurm forgot it between two looks") from None
                raise Contradiction(f"{missed}: {reason}") from None
            if is_last:
                break
            self.connection.rest(min(deadline.elapsed / 8, LONGEST_PAUSE))
        message = f"{missed} within {limit:.0f} s"
        for job_id, records in self.records.items():
            for it in records:
                if it.state in ("PENDING", "CONFIGURING"):
                    state = f"still {it.state}, for Slurm's reason {it.reason}"
                    raise StillQueued(f"{message}: {self.name_of(job_id)} is {state}")
        message += f": {last_seen()}" if last_seen() else ""
        if limit < WAIT_SECONDS:
            raise LabError(f"{message}, which is too short a wait to tell")
        raise Contradiction(message)
