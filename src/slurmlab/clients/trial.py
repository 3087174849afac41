"""One client in one situation: the verbs that situations are written with."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

from slurmlab.clients.description import Client
from slurmlab.clients.events import Events
from slurmlab.clients.overview import Overview, UsersView
from slurmlab.clients.process import ClientProcess
from slurmlab.clients.retries import standing_jobs
from slurmlab.controls.faults import Faults
from slurmlab.controls.gates import Gate
from slurmlab.controls.hooks import Hook
from slurmlab.errors import LabError
from slurmlab.lab.cluster import Lab
from slurmlab.polling import Deadline
from slurmlab.slurm.commands import Commands
from slurmlab.slurm.records import JobRecord
from slurmlab.slurm.watch import Watch

T = TypeVar("T")

STEP_SECONDS = 120
# A client that still asks this long after it saw a state has chosen to wait on.
SETTLE_SECONDS = 2
# What a client may take on top of its own polling, to submit and to answer.
PATIENCE_SECONDS = 40
# From the end of a job's script until Slurm knows of it.
SOON_SECONDS = 5
# A look that takes longer shows a host so busy that a silent client proves nothing.
STALL_SECONDS = 10


class ClientEnded(Exception):
    """There is no point in going on with the situation."""


class ClientHung(Exception):
    pass


@dataclass(frozen=True)
class Truth:
    """What the job comes to, and the answers that are right from `since` on."""

    answers: tuple[str, ...]
    words: str
    since: float
    # The script runs to its end this often. No answer is due before.
    ends: int


class Trial:
    """`asks_slurm` is false for a client that was seen to wait without any query."""

    def __init__(
        self, client: Client, lab: Lab, overview: Overview, user: str, node: str, asks_slurm: bool
    ) -> None:
        self.client = client
        self.lab = lab
        self.node = node
        self.admin = Commands(lab.shell("login"))
        self.process = ClientProcess(self.admin.shell, user)
        self.view = UsersView(overview, self.process.uid, node)
        self.watch = Watch(self.view, lambda: None)
        self.gate = Gate(self.admin.shell, self.watch.history, self.process.notes)
        self.undo = contextlib.ExitStack()
        self.excused: set[str] = set()
        self.faults = Faults(lab, self.watch, self.undo, self.excused)
        self.copies = 1
        self.truth: Truth | None = None
        # A state that the client may have missed, so that a right answer proves nothing.
        self.unmet = ""
        self._overview = overview
        self._asks_slurm = asks_slurm
        self._is_launched = self._has_failed = self._is_retrying = self._script_succeeds = False
        self.process.order("node", node)
        overview.watched.add(self.process.uid)
        self.undo.callback(overview.watched.discard, self.process.uid)

    @property
    def events(self) -> Events:
        return self.view.events

    @property
    def job_id(self) -> int:
        return next(iter(self.watch.labels))

    @property
    def records(self) -> list[JobRecord]:
        return self.view.job_records()

    @property
    def submitted(self) -> list[int]:
        return standing_jobs(self.watch, self.events, self.copies, self._has_failed)

    def _follow_a_retry(self) -> None:
        """Trying again after a real failure is a client's own choice. The new job then decides."""
        if self._has_failed and not self._is_retrying and len(self.watch.labels) > self.copies:
            self._is_retrying = True
            if self._script_succeeds:
                self.truth = Truth(("succeeded",), "completed on a retry", self.view.snapshot.at, 1)
            self.gate.open()

    def look(self) -> None:
        self.view.refresh()
        for record in self.records if self._is_launched else ():
            self.watch.labels.setdefault(record.array_id or record.id, "job")
        self.watch.look()

    def until(
        self, goal: str, condition: Callable[[], T | None], seconds: float = STEP_SECONDS
    ) -> T:
        """`goal` completes "it did not happen that ..."."""
        for _ in Deadline(seconds, longest_pause=0):
            self.look()
            if self.events.exited or len(self.submitted) > self.copies:
                raise ClientEnded
            self._follow_a_retry()
            if value := condition():
                return value
        raise LabError(f"within {seconds:.0f} s it did not happen that {goal}")

    def mark(self, what: str) -> None:
        self.watch.history.mark("command", what)

    def order(self, **orders: str) -> None:
        """Has job_submit.lua change the client's jobs."""
        for name, value in orders.items():
            self.process.order(name, value)

    def hook(self, key: str) -> Hook:
        hook = Hook(key, self.admin.shell, self.watch, self.process.uid)
        self.undo.callback(hook.release)
        return hook

    def launch(
        self,
        array: str = "",
        copies: int = 1,
        ending: str = "exit 0",
        environment: Mapping[str, str] | None = None,
    ) -> None:
        """The script waits at the gate, and then runs `ending`."""
        self.copies, self._is_launched, self._script_succeeds = copies, True, ending == "exit 0"
        variables = {"SLURMLAB_ARRAY": array, "SLURMLAB_COPIES": str(copies), **(environment or {})}
        self.mark("the client starts")
        self.process.launch(self.client.run, self.gate.wait, ending, variables)

    def await_submission(self) -> None:
        self.await_client(
            "submit its job", lambda: len(self.submitted) == self.copies, STEP_SECONDS
        )

    def await_client(self, goal: str, condition: Callable[[], object], seconds: float) -> None:
        """Waits for something that is up to the client."""
        limit = seconds + 2 * self.client.poll_seconds
        self.look()
        began = latest = self.view.snapshot.at

        def is_done() -> object:
            nonlocal began, latest
            # Time in which the host stood still does not count against the client.
            if self.view.snapshot.at - latest > STALL_SECONDS:
                began += self.view.snapshot.at - latest
            latest = self.view.snapshot.at
            if not condition() and latest - began > limit:
                raise ClientHung(f"it did not {goal} within {limit:.0f} s")
            return condition()

        self.until(
            f"the host ran without stalls while the client was to {goal}", is_done, 3 * limit
        )

    def await_state(self, *states: str, task: int | None = None) -> JobRecord:
        def found() -> JobRecord | None:
            chosen = (it for it in self.records if task is None or it.tasks == str(task))
            return next((it for it in chosen if it.state in states), None)

        return self.until(f"the job read {' or '.join(states)}", found)

    def await_accounting(self, state: str, task: int | None = None) -> None:
        job = f"{self.job_id}" + ("" if task is None else f"_{task}")

        def reads() -> bool:
            rows = self.admin.attempts(self.job_id)
            return any(row.job == job and row.state == state for row in rows)

        self.until(f"accounting read {state}", reads)

    def await_starts(self, count: int = 1) -> None:
        self.await_submission()
        self.until(f"the script started {count} times", lambda: len(self.events.starts) >= count)

    def run_job(self, ending: str = "exit 0") -> None:
        """Launches the client, and returns once its job's script waits at the gate."""
        self.launch(ending=ending)
        self.await_starts()

    def show(self, what: str, at_least: float = 0, looks: int = 0) -> None:
        """Keeps things as they are until the client has looked, and has then looked again.

        Some ask a further question only at every tenth poll. `looks` waits for so many, if they
        come within a minute.
        """
        self.mark(f"in view: {what}")
        self.look()
        since, poll = self.view.snapshot.at, self.client.poll_seconds

        def was_met() -> bool:
            elapsed = self.view.snapshot.at - since
            if self.events.has_waited_on(since, SETTLE_SECONDS):
                seen = sum(it.is_look and it.began >= since for it in self.events.commands)
                return elapsed >= at_least and (seen >= looks or elapsed >= 60)
            if not self._asks_slurm:
                return elapsed >= max(at_least, 2 * poll + 2 * SETTLE_SECONDS)
            if elapsed < at_least + 3 * poll + PATIENCE_SECONDS:
                return False
            # It may have got stuck, which only the rest of the situation can show.
            self.unmet = f"the client did not look twice at {what}, though poll_seconds is {poll}"
            return True

        self.until(f"the client looked at {what}", was_met, at_least + 3 * poll + STEP_SECONDS)

    @contextlib.contextmanager
    def controller_silent(self) -> Iterator[None]:
        self._overview.is_blind = True
        try:
            # A look that is under way must end first.
            self._overview.fresh()
            yield
        finally:
            self._overview.is_blind = False

    def preempt(self) -> None:
        self.watch.history.mark("preemption", "a job of a higher tier takes the node")
        place = ("--partition=urgent", f"--nodelist={self.node}", "--exclusive")
        self.admin.must("sbatch", *place, "--output=/dev/null", "--wrap=true")

    def comes_to(self, words: str, *answers: str, ends: int = 0) -> None:
        """Called just before the last step that decides the job."""
        self.until("a look was taken", lambda: True)
        self.truth = Truth(answers, words, self.view.snapshot.at, ends)
        self._has_failed = answers == ("failed",)

    def came_to(self, words: str, *answers: str) -> None:
        """For an end that has been seen, and that no answer came before."""
        self.truth = Truth(answers, words, 0, 0)
        self._has_failed = bool(self.records)

    def soon(self, condition: Callable[[], object]) -> bool:
        """Whether it holds within a few seconds, whatever has become of the client."""
        for _ in Deadline(SOON_SECONDS, longest_pause=0):
            self.look()
            if condition():
                return True
        return False

    def finish(self, answer: str = "succeeded", ends: int = 1) -> None:
        """Opens the gate, and so lets the work end as its script says."""
        words = "completed" if answer == "succeeded" else "failed"
        self.comes_to(words, answer, ends=ends)
        self.gate.open()

    def await_end(self) -> None:
        self.until(
            "the job ended", lambda: all(it.is_final for it in self.records), 2 * STEP_SECONDS
        )

    def await_answer(self) -> None:
        self.await_end()
        self.await_client("answer after the job had ended", lambda: False, PATIENCE_SECONDS)
