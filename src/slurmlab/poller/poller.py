"""Combines the controller's word with accounting's."""

import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from slurmlab.poller.queries import Queries, QueryFailed, Runner, run_locally
from slurmlab.poller.rows import States, task_ids
from slurmlab.poller.status import ACTIVE, COUNTS_AS, MISSING, ArrayStatus, Summary

CANNOT_VOUCH = (
    "The submitted ids were not given, so this can't vouch for missing tasks: "
    "one that is cancelled before it starts may leave no record."
)
ONLY_ACCOUNTING_SAYS_SO = (
    "Only accounting still has it active. If that lasts, an admin should look at "
    "`sacctmgr show runawayjobs`."
)


class ArrayPoller:
    """Watches one job or array.

    `tasks` is what was given to `sbatch --array`, or the ids; leave it out for a plain job.
    `submitted_after`, a time by the cluster's clock, keeps an older job of the same id out.
    """

    def __init__(
        self,
        job_id: int,
        tasks: str | Iterable[int] | None = None,
        run: Runner = run_locally,
        submitted_after: float = 0,
    ) -> None:
        self._queries = Queries(int(job_id), run)
        self._submitted = set(task_ids(tasks) if isinstance(tasks, str) and tasks else tasks or ())
        self._submitted_after = submitted_after
        # Ends that the controller reported, for when it has forgotten them.
        self._seen_to_end: States = {}

    def poll(self) -> ArrayStatus:
        """Make at most four queries, however many tasks there are."""
        try:
            return self._poll()
        except QueryFailed as error:
            return _no_answer(str(error))

    def wait(self, timeout: float, interval: float = 10) -> ArrayStatus:
        """Poll until it has finished, through failed queries too. Raises TimeoutError."""
        deadline = time.monotonic() + timeout
        while not (status := self.poll()).finished:
            if time.monotonic() >= deadline:
                raise TimeoutError(" ".join([f"still {status.summary}.", *status.notes]))
            time.sleep(max(0, min(interval, deadline - time.monotonic())))
        return status

    def _poll(self) -> ArrayStatus:
        # The controller comes first: what it has forgotten by then has ended for good.
        known = self._queries.controller().states
        active = self._active_among(known)
        self._seen_to_end = {
            task: state for task, state in (self._seen_to_end | known).items() if task not in active
        }
        if known.keys() >= self._submitted and (self._submitted or None in known):
            return self._status(known, active)
        return self._complete(known, active)

    def _complete(self, known: States, active: States) -> ArrayStatus:
        """Add the tasks that the controller does not have."""
        backlog = None if active else self._queries.backlog()
        accounted = self._queries.accounting(self._submitted_after)
        if accounted is None:
            return self._without_accounting(self._seen_to_end | known, active)
        if not known and not accounted.states and not self._seen_to_end:
            return _no_answer("Neither the controller nor accounting has a row for it yet.")
        # A task can't be waiting in a folded row if the controller does not know it.
        ended = {task: it for task, it in accounted.folded.items() if not _is_active(it)}
        states = ended | accounted.own
        for task, state in self._seen_to_end.items():
            if backlog != 0 or task not in states or _is_active(states[task]):
                states[task] = state
        states |= known
        missing = (self._submitted or accounted.folded.keys()) - states.keys()
        # While accounting is behind, a row may only be that of an earlier attempt.
        if backlog and (missing or states.keys() - known.keys() - self._seen_to_end.keys()):
            return _no_answer("Accounting is behind the controller, and may yet get its records.")
        if missing and backlog is None and not active:
            return _no_answer("Tasks are missing, and sdiag did not say if accounting is behind.")
        status = self._status(states | dict.fromkeys(missing, MISSING), active)
        if not active and not status.finished:
            return replace(status, notes=(*status.notes, ONLY_ACCOUNTING_SAYS_SO))
        return status

    def _active_among(self, known: States) -> States:
        active = {task: state for task, state in known.items() if _is_active(state)}
        strange = {task for task, state in known.items() if state not in COUNTS_AS}
        if strange:
            listed = self._queries.controller(active_only=True).states
            active |= {task: known[task] for task in strange & listed.keys()}
        return active

    def _without_accounting(self, states: States, active: States) -> ArrayStatus:
        if active or (states and states.keys() >= self._submitted):
            return self._status(states, active)
        note = "It has ended, but the controller has forgotten how, and there is no accounting."
        return ArrayStatus(True, Summary.UNKNOWN, states, notes=(note,))

    def _status(self, states: States, active: States) -> ArrayStatus:
        counts = Counter(
            COUNTS_AS.get(state) or (Summary.RUNNING if task in active else Summary.FAILED)
            for task, state in states.items()
        )
        summary = next(summary for summary in Summary if counts[summary])
        strange = sorted(set(states.values()) - COUNTS_AS.keys())
        notes = [f"Slurm reports the unknown state {state}." for state in strange]
        if not self._submitted and states.keys() != {None}:
            notes.append(CANNOT_VOUCH)
        return ArrayStatus(summary not in ACTIVE, summary, states, counts, tuple(notes))


def _is_active(state: str) -> bool:
    return COUNTS_AS.get(state) in ACTIVE


def _no_answer(why: str) -> ArrayStatus:
    return ArrayStatus(False, Summary.UNKNOWN, notes=(why,))
