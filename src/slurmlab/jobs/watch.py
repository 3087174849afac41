"""Polls a cluster on behalf of one check, and waits for things to happen in it."""

import math
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from slurmlab.core.clock import HOST_CLOCK, Clock, Deadline
from slurmlab.core.errors import CheckFailed, LabError
from slurmlab.jobs.commands import Commands
from slurmlab.jobs.history import History
from slurmlab.jobs.preemptions import Preemptions
from slurmlab.slurm.records import JobRecord, NodeRecord

T = TypeVar("T")

WAIT_SECONDS = 60.0
# A poll that takes longer shows a host so busy that a missed deadline proves nothing.
PROMPT_SECONDS = 3.0
SECONDS_BETWEEN_NODE_POLLS = 1.0
SECONDS_BETWEEN_HEALTH_POLLS = 3.0
# Slurm adds a second to its wait before a retry, and may take more to requeue the job.
STOCK_RETRY_SECONDS, SLACK_SECONDS = 120, 10


class Impossible(Exception):
    """Raised by a condition to end its wait early. The text says why it can't be met."""


class Watch:
    def __init__(
        self,
        observer: Commands,
        require_health: Callable[[], None],
        requeued_victims: Callable[[], list[int]] = list,
        clock: Clock = HOST_CLOCK,
    ) -> None:
        self.clock = clock
        self.observer = observer
        self.history = History(clock)
        # What the check calls each of its jobs, by id, in the order of submission.
        self.labels: dict[int, str] = {}
        self.records: dict[int, list[JobRecord]] = {}
        # They show which tasks an array had, since one may later go without a record.
        self.first_records: dict[int, list[JobRecord]] = {}
        # Jobs that the controller has purged. Their last records are kept.
        self.forgotten: set[int] = set()
        # Each end as it was first seen. A node that comes back can still change an exit code.
        self.first_ends: dict[int, JobRecord] = {}
        # For each job, the states that the check waited for, and what accounting said.
        self.milestones: dict[int, list[str]] = defaultdict(list)
        self.accounted: dict[int, str] = {}
        self.folders: dict[int, str] = {}
        self.nodes: dict[str, NodeRecord] = {}
        # Set while a fault keeps the controller down.
        self.is_blind = False
        # Seconds that every wait gets on top of its own.
        self.patience = 0.0
        # Each is called when a poll has not ended a wait, with the id of the job that is awaited.
        self.when_idle: list[Callable[[int | None], None]] = []
        # It moves the cluster's clock past a timer, where that can be done without harm.
        self.skip: Callable[[int, str], object] = lambda _seconds, _why: None
        self._require_health = require_health
        self._preemptions = Preemptions(requeued_victims)
        self._nodes_seen_at = 0.0
        self._polled_at = self.clock.now()
        self._stall_ended_at = -math.inf

    def poll(self) -> None:
        """Bring `records` up to date, and `nodes` if a job changed or they have grown old."""
        if self.is_blind:
            return
        self._note_a_stall()
        self._polled_at = self.clock.now()
        events_before = len(self.history.events)
        found: dict[int, list[JobRecord]] = defaultdict(list)
        for record in self.observer.job_records():
            for job_id in record.belongs_to & self.labels.keys():
                found[job_id].append(record)
                self._note(job_id, record)
        self.forgotten = self.labels.keys() - found.keys()
        for job_id in self.labels:
            # Tasks are purged one by one.
            present = {record.id for record in found[job_id]}
            earlier = self.records.get(job_id, [])
            purged = [it for it in earlier if it.is_final and it.id not in present]
            self.records[job_id] = found[job_id] + purged
            if not earlier:
                self.first_records[job_id] = found[job_id]
            if found[job_id] and all(record.tasks.isdigit() for record in found[job_id]):
                self.history.end_lane(self.name_of(job_id))
            for record in found[job_id]:
                if record.is_final:
                    self.first_ends.setdefault(record.id, record)
                else:
                    self.first_ends.pop(record.id, None)
        is_old = self.clock.now() - self._nodes_seen_at > SECONDS_BETWEEN_NODE_POLLS
        if is_old or len(self.history.events) > events_before:
            self.look_at_nodes()

    def look_at_nodes(self) -> dict[str, NodeRecord]:
        self.nodes = {node.name: node for node in self.observer.node_records()}
        self._nodes_seen_at = self.clock.now()
        for node in self.nodes.values():
            self.history.see("node", node.name, node.state, node.reason and f'"{node.reason}"')
        return self.nodes

    def _note_a_stall(self) -> None:
        if self.clock.now() - self._polled_at > PROMPT_SECONDS:
            self._stall_ended_at = self.clock.now()

    def require_no_stall(self, state: str, within: float = PROMPT_SECONDS) -> None:
        """Raise if the host has just stalled, and may have missed a state that does not last."""
        self._note_a_stall()
        if self.clock.now() - self._stall_ended_at <= within:
            raise LabError(f"the host stalled, and may have missed {state}")

    def name_of(self, job_id: int) -> str:
        label = self.labels[job_id]
        return f"job {job_id}" if label.startswith("job") else f"{label} (job {job_id})"

    def _note(self, job_id: int, record: JobRecord) -> None:
        lane = self.name_of(job_id)
        is_folded = bool(record.tasks) and not record.tasks.isdigit()
        if record.part and not is_folded:
            lane += f" {record.part}"
        details = [
            record.part if is_folded else "",
            f"on {','.join(record.nodes)}" if record.nodes else "",
            f"({record.reason})" if record.reason != "None" else "",
        ]
        if self._preemptions.is_new(record):
            self.history.mark("preemption", f"{lane} is preempted")
        self.history.see("job", lane, record.state, " ".join(filter(None, details)))

    def retry_delay(self, record: JobRecord) -> int:
        """Return Slurm's own wait before a requeued job starts. A later StartTime is not that."""
        eligible, submitted = record.time("EligibleTime"), record.time("SubmitTime")
        delay = eligible - submitted if record.restarts and eligible and submitted else 0
        if delay <= STOCK_RETRY_SECONDS + SLACK_SECONDS:
            return delay
        return delay if delay <= self._longest_retry_delay + SLACK_SECONDS else 0

    @cached_property
    def _longest_retry_delay(self) -> int:
        settings = " ".join(self.observer.config().values())
        return max(
            map(int, re.findall(r"(?:cred_expire|requeue_delay)=(\d+)", settings)), default=0
        )

    def deadline(self, timeout: float) -> Deadline:
        """Return the deadline for a wait that the check gives so many seconds."""
        return Deadline(timeout + self.patience, clock=self.clock)

    def until(
        self,
        missed: str,
        condition: Callable[[], T | None],
        timeout: float | Deadline,
        last_seen: Callable[[], str] = str,
        awaited: int | None = None,
    ) -> T:
        """Return the condition's first true value. `missed` says what then did not happen."""
        deadline = timeout if isinstance(timeout, Deadline) else self.deadline(timeout)
        deadline.missed = missed
        slowest, last_poll, healthy_at = 0.0, 0.0, 0.0
        for _ in deadline:
            self.poll()
            try:
                if value := condition():
                    return value
            except Impossible as reason:
                raise self._impossible(missed, reason) from None
            slowest = max(slowest, deadline.elapsed - last_poll)
            # The last poll must see what the last jump brought.
            for hook in self.when_idle if deadline.elapsed < deadline.seconds else ():
                hook(awaited)
            # A jump may wait for a dead node, which says nothing of how busy the host is.
            last_poll = deadline.elapsed
            if deadline.elapsed - healthy_at > SECONDS_BETWEEN_HEALTH_POLLS:
                self._require_health()
                healthy_at = deadline.elapsed
        raise self._timed_out(f"{missed} within {deadline.seconds:.0f} s", last_seen(), slowest)

    def _impossible(self, missed: str, reason: Impossible) -> Exception:
        return CheckFailed(f"{missed}: {reason}")

    def _timed_out(self, message: str, last_seen: str, slowest: float) -> Exception:
        message += f": {last_seen}" if last_seen else ""
        if slowest > PROMPT_SECONDS:
            return LabError(f"{message}, but the cluster was slow: one poll took {slowest:.0f} s")
        return CheckFailed(message)
