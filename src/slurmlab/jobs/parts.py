"""Sums up a job that has several records: an array, or a heterogeneous job."""

import contextlib
from dataclasses import replace

from slurmlab.core.errors import CheckFailed
from slurmlab.jobs.commands import Commands, Unanswered
from slurmlab.poller.status import COUNTS_AS, MISSING, Summary
from slurmlab.slurm.records import Attempt, JobRecord


def deciding(records: list[JobRecord]) -> JobRecord:
    """Return the record that gives the poller's summary. It is COMPLETED only if all are."""

    def rank(record: JobRecord) -> tuple[int, int]:
        return list(Summary).index(COUNTS_AS.get(record.state, Summary.RUNNING)), -record.restarts

    return min(records, key=rank)


def lost_tasks(first: list[JobRecord], last: list[JobRecord], slurm: Commands) -> list[JobRecord]:
    """Return a record for each task of an ended array that the controller no longer has.

    Such a task was purged, and then accounting has its end, or was cancelled in a folded row.
    """
    accounted: dict[int, Attempt] = {}
    # Without accounting, a task that was seen and has gone still counts, as MISSING.
    with contextlib.suppress(CheckFailed, Unanswered):
        for row in slurm.attempts(last[0].array_id or 0):
            if (task := row.job.partition("_")[2]).isdigit() and row.end:
                accounted[int(task)] = row

    def stand_in(task: int) -> JobRecord:
        bare = replace(last[0], tasks=str(task), reason="None", restarts=0, nodes=[], fields={})
        if row := accounted.get(task):
            return replace(bare, state=row.state, exit_code=row.exit_code, nodes=row.nodes)
        return replace(bare, state=MISSING, exit_code="")

    tasks = {task for record in first for task in record.task_ids} | accounted.keys()
    return [*map(stand_in, sorted(tasks.difference(*(record.task_ids for record in last))))]
