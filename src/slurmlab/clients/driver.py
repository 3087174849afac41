"""One client in one situation: the verbs that situations are written with."""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

from slurmlab.clients.description import Client
from slurmlab.clients.events import Events
from slurmlab.clients.inside.record import MAX_EVENT_BYTES
from slurmlab.clients.overview import Overview, UsersView
from slurmlab.clients.process import ClientProcess
from slurmlab.clients.proofs import Exposure, Sign
from slurmlab.clients.retries import standing_jobs
from slurmlab.clients.showing import LONG_SECONDS, PATIENCE_SECONDS, SETTLE_SECONDS, Seen, Showing
from slurmlab.core.clock import Deadline
from slurmlab.core.errors import CheckFailed, LabError
from slurmlab.jobs.commands import Commands
from slurmlab.jobs.gates import Gate
from slurmlab.jobs.watch import Watch
from slurmlab.lab.clock import MovableClock, clock_of
from slurmlab.lab.cluster import Lab
from slurmlab.lab.faults import Faults
from slurmlab.lab.hooks import Hook
from slurmlab.scenarios.hosts import LOGIN
from slurmlab.slurm.records import JobRecord

T = TypeVar("T")

STEP_SECONDS = 120
# From the end of a job's script until Slurm knows of it.
SOON_SECONDS = 5
# A poll that takes longer shows a host so busy that a silent client proves nothing.
STALL_SECONDS = 10
BACKLOG = re.compile(r"DBD Agent queue size:\s*[1-9]")


class ClientEnded(Exception):
    """The client has ended, so there is no point in going on with the situation."""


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
    # The state that the job must really end in, where that is the point of the situation.
    state: str = ""


class ClientDriver:
    """Steers one client and its job through a situation.

    `asks_slurm` is false for a client that was seen to wait without any query.
    """

    def __init__(
        self, client: Client, lab: Lab, overview: Overview, user: str, node: str, asks_slurm: bool
    ) -> None:
        self.client = client
        self.lab = lab
        self.node = node
        self.admin = Commands(lab.shell(LOGIN))
        self.process = ClientProcess(self.admin.shell, user)
        self.view = UsersView(overview, self.process.uid, node)
        self.watch = Watch(self.view, lambda: None)
        self.gate = Gate(self.admin.shell, self.watch.history, self.process.notes)
        self.undo = contextlib.ExitStack()
        self.expected_down: set[str] = set()
        self.faults = Faults(lab, self.watch, self.undo, self.expected_down)
        self.copies = 1
        self.truth: Truth | None = None
        # A state that the client may have missed, so that a right answer proves nothing.
        self.unmet = ""
        # A pass needs a proof of each of these.
        self.exposures: list[Exposure] = []
        # Why this client can't meet the fault, where that is plain without an exposure.
        self.avoided = ""
        self._has_just_met = False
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
    def now(self) -> float:
        """The time of the latest poll, by the host's time."""
        return self.view.snapshot.at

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
                state = self.truth.state if self.truth else ""
                self.truth = Truth(("succeeded",), "completed on a retry", self.now, 1, state)
            self.gate.open()

    def poll(self) -> None:
        self.view.refresh()
        if self.events.size >= MAX_EVENT_BYTES:
            raise LabError(
                f"the client's Slurm commands and their replies filled {MAX_EVENT_BYTES >> 20} "
                "MiB, which is all that is recorded. Make it pause between its queries."
            )
        for record in self.records if self._is_launched else ():
            self.watch.labels.setdefault(record.array_id or record.id, "job")
        self.watch.poll()

    def until(
        self, goal: str, condition: Callable[[], T | None], seconds: float = STEP_SECONDS
    ) -> T:
        """Wait for a condition. `goal` is a statement, such as "the job ran"."""
        for _ in Deadline(seconds, max_pause=0):
            self.poll()
            if self.events.exited or len(self.submitted) > self.copies:
                raise ClientEnded
            self._follow_a_retry()
            if value := condition():
                return value
        raise LabError(f"timed out after {seconds:.0f} s waiting until {goal}")

    def mark(self, what: str) -> None:
        self.watch.history.mark("command", what)

    def skip(self, seconds: int) -> None:
        """Move the clock on, where it can move. Only a lab with one client at a time may do so."""
        if isinstance(clock := clock_of(self.lab, self.watch), MovableClock):
            clock.jump(seconds)

    def order(self, **orders: str) -> None:
        """Have job_submit.lua change the client's jobs."""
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
        """Start the client. Its job's script waits at the gate, and then runs `ending`."""
        self.copies, self._is_launched, self._script_succeeds = copies, True, ending == "exit 0"
        variables = {"SLURMLAB_ARRAY": array, "SLURMLAB_COPIES": str(copies), **(environment or {})}
        self.mark("the client starts")
        self.process.launch(self.client.run, self.gate.wait, ending, variables)

    def await_submission(self) -> None:
        self.await_client(
            "submit its job", lambda: len(self.submitted) == self.copies, STEP_SECONDS
        )

    def await_client(self, goal: str, condition: Callable[[], object], seconds: float) -> None:
        """Wait for something that is up to the client."""
        limit = seconds + 2 * self.client.poll_seconds
        self.poll()
        began = latest = self.now
        stalled = 0.0

        def is_done() -> object:
            nonlocal latest, stalled
            # Time in which the host stood still, or Slurm was slow, does not count against it.
            if self.now - latest > STALL_SECONDS:
                stalled += self.now - latest
            latest = self.now
            expected_down = max(stalled, self.events.seconds_in_slow_commands(began))
            if not condition() and latest - began - expected_down > limit:
                raise ClientHung(f"it did not {goal} within {limit:.0f} s")
            return condition()

        self.until(
            f"the host ran without stalls while the client was to {goal}", is_done, 6 * limit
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
        """Launch the client, and return once its job's script waits at the gate."""
        self.launch(ending=ending)
        self.await_starts()

    def expect(self, sign: Sign) -> Exposure:
        """Make a pass depend on a command with this sign, from now on."""
        self.poll()
        self.exposures.append(Exposure(sign, self.now))
        return self.exposures[-1]

    def show(
        self, what: str, sign: Sign | None = None, at_least: float = 0, polls: int = 0
    ) -> None:
        """Keep things as they are until the client has polled twice.

        With a `sign`, a pass depends on a poll that has it. `polls` waits for so many polls, if
        they come within a minute.
        """
        exposure = self.expect(sign) if sign else None
        self.keep_up(what, exposure, at_least, polls)
        if exposure:
            exposure.until = self.now

    def keep_up(
        self, what: str, exposure: Exposure | None, at_least: float = 0, polls: int = 0
    ) -> bool:
        """Wait as `show` does, and return whether the client met it. The exposure goes on."""
        self.mark(f"in view: {what}")
        if not exposure:
            self.poll()
        poll = self.client.poll_seconds
        # One that asks through libslurm can't be seen to look, but can still break on a fault.
        is_patient = self._asks_slurm or exposure
        patience = 3 * poll + PATIENCE_SECONDS if is_patient else 2 * (poll + SETTLE_SECONDS)
        showing = Showing(self.now, patience, exposure, at_least, polls)
        seen = self.until(
            f"the client polled during {what}",
            lambda: showing.outcome(self.events, self.now),
            at_least + 3 * (patience + LONG_SECONDS),
        )
        if seen is Seen.SILENT and self._asks_slurm:
            # It may have got stuck, which only the rest of the situation can show.
            self.unmet = (
                f"the client did not poll twice during {what}, though poll_seconds is {poll}"
            )
        self._has_just_met = bool(exposure) and seen is Seen.MET
        return seen is Seen.MET

    def let_it_decide(self) -> None:
        """Wait for one more poll, after the client has met a fault.

        A client that was misled may ask once more before it answers. If the job ended meanwhile,
        that answer would be right by luck.
        """
        self._has_just_met = False
        self.poll()
        since = self.now + SETTLE_SECONDS
        latest = since + 3 * self.client.poll_seconds + PATIENCE_SECONDS
        self.until(
            "the client polled once more",
            lambda: self.events.polls(since) or self.now > latest,
            latest - since + STEP_SECONDS,
        )

    @contextlib.contextmanager
    def controller_silent(self) -> Iterator[None]:
        self._overview.is_blind = True
        try:
            # A poll that is under way must end first.
            self._overview.fresh()
            yield
        finally:
            self._overview.is_blind = False

    @contextlib.contextmanager
    def node_dead(self) -> Iterator[None]:
        """Keep the job's node dead.

        Only one node is down at a time, since two could get each other's address back.
        """
        with self._overview.node_failure:
            revive = self.faults.fail_node(self.node)
            try:
                yield
            finally:
                revive()

    def preempt(self) -> None:
        self.watch.history.mark("preemption", "a job of a higher tier takes the node")
        place = ("--partition=urgent", f"--nodelist={self.node}", "--exclusive")
        self.admin.must("sbatch", *place, "--output=/dev/null", "--wrap=true")

    def comes_to(self, words: str, *answers: str, ends: int = 0, state: str = "") -> None:
        """Note how the job will end. Call it just before the last step that decides that."""
        if self._has_just_met:
            self.let_it_decide()
        self.until("the lab was polled", lambda: True)
        if all(it.is_final for it in self.records):
            raise CheckFailed("the job ended before the situation had decided it")
        self.truth = Truth(answers, words, self.now, ends, state)
        self._has_failed = answers == ("failed",)

    def came_to(self, words: str, *answers: str) -> None:
        """Note an end that has already been seen, before which the client gave no answer."""
        self.truth = Truth(answers, words, 0, 0)
        self._has_failed = bool(self.records)

    def ending(self) -> str:
        """Return the state in which the first job ends, whatever has become of the client."""
        self.soon(lambda: self.job_id in self.watch.first_ends, STEP_SECONDS)
        return (self.watch.first_ends.get(self.job_id) or self.watch.records[self.job_id][0]).state

    def soon(self, condition: Callable[[], object], seconds: float = SOON_SECONDS) -> bool:
        """Return whether a condition holds within seconds, whatever has become of the client."""
        for _ in Deadline(seconds, max_pause=0):
            self.poll()
            if condition():
                return True
        return False

    def finish(self, answer: str = "succeeded", ends: int = 1) -> None:
        """Open the gate, and so lets the work end as its script says."""
        words = "completed" if answer == "succeeded" else "failed"
        self.comes_to(words, answer, ends=ends)
        self.gate.open()

    def await_end(self) -> None:
        self.until(
            "the job ended", lambda: all(it.is_final for it in self.records), 2 * STEP_SECONDS
        )

    def await_answer(self) -> None:
        self.await_end()
        # A client that asks only accounting can't know of the end any sooner.
        self.until("accounting caught up", lambda: not BACKLOG.search(self.admin.must("sdiag")))
        self.await_client("answer after the job had ended", lambda: False, PATIENCE_SECONDS)
