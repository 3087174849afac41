"""Tells from a job's records when it was preempted."""

from collections import Counter
from collections.abc import Callable

from slurmlab.slurm.records import JobRecord


class Preemptions:
    """Tells, from one record of a job after another, each time that it was preempted.

    `requeued_victims` gives a job's id for each time that preemption has requeued it.
    """

    def __init__(self, requeued_victims: Callable[[], list[int]]) -> None:
        self._requeued_victims = requeued_victims
        self._restarts: dict[int, int] = {}
        self._marked_requeues: Counter[int] = Counter()
        self._chosen: set[int] = set()

    def is_new(self, record: JobRecord) -> bool:
        was_chosen = record.id in self._chosen
        if record.time("PreemptTime"):
            self._chosen.add(record.id)
            return not was_chosen
        self._chosen.discard(record.id)
        if record.restarts == self._restarts.get(record.id, 0):
            return False
        # A requeue clears PreemptTime, mostly before it can be seen.
        self._restarts[record.id] = record.restarts
        before = self._marked_requeues[record.id]
        self._marked_requeues[record.id] = self._requeued_victims().count(record.id)
        return self._marked_requeues[record.id] > before and not was_chosen
