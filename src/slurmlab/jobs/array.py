"""A submitted array: what each of Slurm's commands says of its tasks, and what they say."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from ClusterShell.RangeSet import RangeSet

from slurmlab.core.errors import InputError, blaming_typos, unknown
from slurmlab.jobs.commands import TIMED_OUT, Unanswered
from slurmlab.jobs.job import Job
from slurmlab.jobs.watch import WAIT_SECONDS, Impossible
from slurmlab.poller import ArrayPoller, ArrayStatus, Reply
from slurmlab.poller.queries import Queries, QueryFailed
from slurmlab.poller.rows import States
from slurmlab.poller.status import COUNTS_AS
from slurmlab.slurm.records import FINAL_STATES

VIEWS = ("scontrol", "squeue", "sacct")


@dataclass
class Array(Job):
    ranges: str = ""

    # One journal for all tasks, so that its order is the order of events.
    LAUNCH = """\
echo "$SLURM_ARRAY_TASK_ID RUNNING" >>{folder}/journal
{folder}/script
status=$?
[ $status = 0 ] && state=COMPLETED || state=FAILED
echo "$SLURM_ARRAY_TASK_ID $state" >>{folder}/journal
exit $status
"""

    def run_query(self, argv: list[str]) -> Reply:
        done = self.owner.shell.run(argv)
        return Reply(done.status, done.stdout, done.stderr)

    def poll(self, with_ids: bool = True) -> ArrayStatus:
        """Return what a new poller, which remembers nothing, says now."""

        def run_promptly(argv: list[str]) -> Reply:
            reply = self.run_query(argv)
            # The poller would rightly say `unknown`, and a check would blame it for a busy host.
            if reply.status and TIMED_OUT in reply.stderr:
                raise Unanswered(f"{argv[0]} got no answer: {reply.stderr.strip()}")
            return reply

        return ArrayPoller(self.id, self.ranges if with_ids else None, run_promptly).poll()

    def wait_for_poller(self, timeout: float = WAIT_SECONDS) -> ArrayStatus:
        def finished() -> list[ArrayStatus]:
            status = ArrayPoller(self.id, self.ranges, self.run_query).poll()
            return [status] if status.finished else []

        missed = f"the poller did not call {self} finished"
        return self.watch.until(missed, finished, timeout, awaited=self.id)[0]

    def cancel_task(self, task: int) -> None:
        self._act(f"cancel task {task} of", "scancel", f"{self.id}_{task}")

    def journal(self) -> list[tuple[int, str]]:
        """Return each start and end of a task's script, in order."""
        lines = map(str.split, self._read("journal").splitlines())
        return [(int(task), state) for task, state in lines]

    def most_at_once(self) -> int:
        running: set[int] = set()
        most = 0
        for task, state in self.journal():
            (running.add if state == "RUNNING" else running.discard)(task)
            most = max(most, len(running))
        return most

    def squeue(self) -> States:
        return self._ask(lambda queries: queries.controller().states)

    def sacct(self) -> States:
        return self._ask(lambda queries: rows.states if (rows := queries.accounting()) else {})

    def scontrol(self) -> States:
        records = [] if self.id in self.watch.forgotten else self.watch.records[self.id]
        return {task: it.state for it in records for task in it.task_ids}

    def _ask(self, query: Callable[[Queries], States]) -> States:
        try:
            return query(Queries(self.id, self.run_query))
        except QueryFailed as error:
            raise Unanswered(str(error)) from None

    def wait_for_tasks(
        self,
        views: Iterable[str] = VIEWS,
        timeout: float = WAIT_SECONDS,
        **tasks: Iterable[int],
    ) -> None:
        """Wait until the views and the tasks' own journal all give exactly these states.

        `array.wait_for_tasks(COMPLETED=[0], RUNNING=[1, 2], PENDING=range(3, 8))`
        """
        wanted, views = _wanted_states(tasks), _chosen_views(views)
        dissent = ""

        def agreed() -> bool:
            nonlocal dissent
            self._require_possible(wanted)
            dissent = self._journal_dissent(wanted)
            for view in views:
                if not dissent and (seen := getattr(self, view)()) != wanted:
                    dissent = f"{view} says {describe(seen)}"
            return not dissent

        missed = f"{self} did not come to {describe(wanted)}"
        with blaming_typos("job state", wanted.values(), COUNTS_AS):
            self.watch.until(missed, agreed, timeout, lambda: dissent, self.id)
        self.watch.milestones[self.id].append(describe(wanted))

    def _require_possible(self, wanted: States) -> None:
        for task, state in self.scontrol().items():
            if state in FINAL_STATES and state != wanted.get(task):
                raise Impossible(f"task {task} ended {state}")

    def _journal_dissent(self, wanted: States) -> str:
        """Explain how the tasks' own journal disagrees with these states. It is empty if it agrees.

        A task that was killed wrote no end, and one that was requeued waits after a start.
        """
        latest = dict(self.journal())
        restarted = {it.tasks for it in self.watch.records[self.id] if it.restarts}
        for task in sorted(latest.keys() | {task for task in wanted if task is not None}):
            state, own = wanted.get(task), latest.get(task)
            if own and (state is None or (state == "PENDING" and str(task) not in restarted)):
                raise Impossible(f"task {task} has started")
            if state in ("RUNNING", "COMPLETED", "FAILED") and own != state:
                return f"task {task} itself recorded {own or 'no start'}"
            if state not in ("RUNNING", "COMPLETED", "FAILED") and own == "COMPLETED":
                return f"task {task} itself recorded that it completed"
        return ""


def _wanted_states(tasks: Mapping[str, Iterable[int]]) -> States:
    wanted: States = {}
    for state, ids in tasks.items():
        for task in ids:
            if wanted.setdefault(task, state.upper()) != state.upper():
                raise InputError(f"task {task} can't be both {wanted[task]} and {state.upper()}")
    if not wanted:
        raise InputError("wait_for_tasks needs the tasks' states, such as COMPLETED=[0, 1]")
    return wanted


def _chosen_views(views: Iterable[str]) -> list[str]:
    chosen = [views] if isinstance(views, str) else list(views)
    if not chosen:
        raise InputError(f"wait_for_tasks needs at least one of the views {', '.join(VIEWS)}")
    for view in chosen:
        if view not in VIEWS:
            raise InputError(unknown("view", view, VIEWS))
    return chosen


def describe(states: States) -> str:
    """Return a text such as `COMPLETED 0, RUNNING 1-2, PENDING 3-7`."""
    by_state: dict[str, list[int]] = {}
    for task in sorted(task for task in states if task is not None):
        by_state.setdefault(states[task], []).append(task)
    ranges = {state: RangeSet.fromlist(map(str, ids)) for state, ids in by_state.items()}
    return ", ".join(f"{state} {ids}" for state, ids in ranges.items()) or "nothing"
