"""One poll of a lab, shared by all the situations that run in it."""

import re
import threading
from collections import defaultdict
from dataclasses import dataclass

from slurmlab.clients.events import Events
from slurmlab.core.clock import HOST_CLOCK
from slurmlab.core.shell import Shell
from slurmlab.jobs.commands import PARSABLE, Commands, accepted
from slurmlab.slurm.records import JobRecord, NodeRecord

NOTES = "/lab/client"
SECONDS_BETWEEN_POLLS = 0.4
BLOCK_BYTES = 1 << 17


@dataclass(frozen=True)
class Snapshot:
    # By the host's time. The events are no older than this, and the records no older than they.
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
        # Held while one of the lab's nodes is dead.
        self.node_failure = threading.Lock()
        self._turn = threading.Lock()
        self._began = 0.0
        self._latest = Snapshot(0, set(), {}, [], [])

    def fresh(self) -> Snapshot:
        """Return a snapshot that was begun after this call."""
        asked = HOST_CLOCK.now()
        with self._turn:
            if self._began < asked:
                HOST_CLOCK.sleep(max(0, self._began + SECONDS_BETWEEN_POLLS - HOST_CLOCK.now()))
                began = HOST_CLOCK.now()
                self._latest, self._began = self._poll(), began
            return self._latest

    def _poll(self) -> Snapshot:
        at, processes, events = self._read_events()
        jobs, nodes = self._latest.jobs, self._latest.nodes
        if not self.is_blind:
            show = f"export {PARSABLE}; scontrol --all show job && scontrol --all show node"
            of_jobs, key, of_nodes = accepted(self.shell.run_short(show), show).partition(
                "\nNodeName="
            )
            jobs, nodes = JobRecord.parse_all(of_jobs), NodeRecord.parse_all(key + of_nodes)
        return Snapshot(at, processes, events, jobs, nodes)

    def _read_events(self) -> tuple[float, set[str], dict[int, str]]:
        """Read each file from its last block on. As a rule, one process then reads them all."""
        events: dict[int, str] = {}
        files: dict[int, str] = defaultdict(str)
        for uid in list(self.watched):
            known = self._latest.events.get(uid, "")
            events[uid] = known[: len(known) - len(known) % BLOCK_BYTES]
            files[len(events[uid])] += f" {NOTES}/{uid}/events"
        tails = (f"echo && tail -vc +{offset + 1} {names}" for offset, names in files.items())
        first = ("LAB_CLOCK=real date +%s.%N", "cd /proc", "echo [0-9]*")
        text = self.shell.must(" && ".join([*first, *tails]))
        head, *parts = re.split(rf"\n==> {NOTES}/(\d+)/events <==\n", text)
        for uid, rest in zip(map(int, parts[::2]), parts[1::2], strict=True):
            events[uid] += rest
        at, *processes = head.split()
        return float(at), set(processes), events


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
