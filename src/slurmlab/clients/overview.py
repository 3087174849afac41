"""One look at a lab, shared by all the situations that run in it."""

import threading
import time
from dataclasses import dataclass

from slurmlab.clients.events import Events
from slurmlab.slurm.commands import PARSABLE, Commands, accepted
from slurmlab.slurm.records import JobRecord, NodeRecord
from slurmlab.transport import Shell

NOTES = "/lab/client"
SECONDS_BETWEEN_LOOKS = 0.3
# No file of events holds this.
BREAK = "<next>"


@dataclass(frozen=True)
class Snapshot:
    # By the lab's clock. The events are no older than this, and the records no older than they.
    at: float
    # The processes that the login node had after `at`, and before the events were read.
    processes: set[str]
    events: dict[int, str]
    jobs: list[JobRecord]
    nodes: list[NodeRecord]


class Overview:
    def __init__(self, shell: Shell) -> None:
        self.shell = shell
        # Set while the controller can't answer. Its last records then stand.
        self.is_blind = False
        self.watched: set[int] = set()
        self._turn = threading.Lock()
        self._began = 0.0
        self._latest = Snapshot(0, set(), {}, [], [])

    def fresh(self) -> Snapshot:
        """One that was begun after this call."""
        asked = time.monotonic()
        with self._turn:
            if self._began < asked:
                time.sleep(max(0, self._began + SECONDS_BETWEEN_LOOKS - time.monotonic()))
                began = time.monotonic()
                self._latest, self._began = self._look(), began
            return self._latest

    def _look(self) -> Snapshot:
        events = {uid: self._latest.events.get(uid, "") for uid in list(self.watched)}
        script = ["date +%s.%N", "cd /proc", "echo [0-9]*"]
        for uid, text in events.items():
            script += [f"printf '{BREAK}'", f"tail -c +{len(text) + 1} {NOTES}/{uid}/events"]
        head, *gains = self.shell.must(" && ".join(script)).split(BREAK)
        at, *processes = head.split()
        events = {uid: it + gain for (uid, it), gain in zip(events.items(), gains, strict=True)}
        jobs, nodes = self._latest.jobs, self._latest.nodes
        if not self.is_blind:
            show = f"export {PARSABLE}; scontrol --all show job && scontrol --all show node"
            of_jobs, key, of_nodes = accepted(self.shell.run(show), show).partition("\nNodeName=")
            jobs, nodes = JobRecord.parse_all(of_jobs), NodeRecord.parse_all(key + of_nodes)
        return Snapshot(float(at), set(processes), events, jobs, nodes)


class UsersView(Commands):
    """The part of the latest snapshot that concerns one user and their node."""

    def __init__(self, overview: Overview, uid: int, node: str) -> None:
        super().__init__(overview.shell)
        self._overview = overview
        self._uid = uid
        self._node = node
        self.snapshot = Snapshot(0, set(), {}, [], [])
        self.events = Events()

    def refresh(self) -> None:
        self.snapshot = self._overview.fresh()
        self.events.read_on(self.snapshot.events.get(self._uid, ""))
        if self._uid in self.snapshot.events:
            self.events.end_the_killed(self.snapshot.processes, self.snapshot.at)

    def job_records(self) -> list[JobRecord]:
        return [it for it in self.snapshot.jobs if it.fields["UserId"].endswith(f"({self._uid})")]

    def node_records(self) -> list[NodeRecord]:
        return [it for it in self.snapshot.nodes if it.name == self._node]
