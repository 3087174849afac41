"""A submitted job: what Slurm says of it, and what it recorded itself."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

from slurmlab.core.errors import CheckFailed, InputError, blaming_typos
from slurmlab.jobs import parts
from slurmlab.jobs.commands import Commands
from slurmlab.jobs.slips import require_evaluated
from slurmlab.jobs.watch import WAIT_SECONDS, Impossible, Watch
from slurmlab.poller.status import COUNTS_AS, MISSING
from slurmlab.slurm.records import Attempt, JobRecord, Run, host_names

# How the file that a gate waits for begins, and so how a gated script is known.
GATE_FILE = "/gate-"


@dataclass
class Submission:
    """A job's files, and the commands that change it."""

    id: int
    folder: str
    script: str = field(repr=False)
    owner: Commands = field(repr=False)
    watch: Watch = field(repr=False)

    def __str__(self) -> str:
        return self.watch.name_of(self.id)

    def runs(self) -> list[Run]:
        """Return each time that the job's script really started."""
        return Run.parse_all(self._read("runs"))

    def output(self) -> str:
        """Return the standard output and error of all attempts."""
        text = self._read("output")
        usual = f"{self.folder.rpartition('/')[2]}/output"
        for record in self.watch.records[self.id][:1]:
            if not (path := record.fields.get("StdOut", usual)).endswith(usual):
                raise InputError(f"{self} prints to {path}, so read that file instead")
        return text

    def has_printed(self, line: str) -> bool:
        """Return whether the job printed this line.

        A site's own scripts may print anything there, so an assertion should not show it all.
        """
        return line in self.output().splitlines()

    def cancel(self) -> None:
        self._act("cancel", "scancel", self.id)

    def release(self) -> None:
        self._act("release", "scontrol", "release", self.id)

    def _act(self, verb: str, *command: object) -> None:
        self.watch.history.mark("command", f"{verb} {self}")
        self.owner.control(self.id, *command)

    def _read(self, name: str) -> str:
        if not self.folder:
            raise InputError(f"slurmlab did not submit {self}, and so has none of its files")
        path = shlex.quote(f"{self.folder}/{name}")
        return self.owner.shell.must(f"[ ! -e {path} ] || cat {path}")


class Job(Submission):
    """An array and a heterogeneous job have several records. A wait is for all of them."""

    # How the file that sbatch reads goes on to the check's script.
    LAUNCH: ClassVar[str] = "exec {folder}/script"

    def records(self) -> list[JobRecord]:
        """Return the controller's view of each task, folded row or component, now."""
        self.watch.poll()
        return self._last_records()

    def record(self) -> JobRecord:
        """Return the controller's view, now.

        Of several records, it is the one that sums the job up.
        """
        if not (records := self.records()):
            raise CheckFailed(f"the controller does not know {self}")
        return parts.deciding(records)

    def _last_records(self) -> list[JobRecord]:
        known = self.watch.records.get(self.id, [])
        if known and all(it.array_id == self.id and it.is_final for it in known):
            return known + parts.lost_tasks(self.watch.first_records[self.id], known, self.owner)
        return known

    def requeue(self) -> None:
        self._act("requeue", "scontrol", "requeue", self.id)

    def wait_for(
        self,
        *states: str,
        restarts: int | None = None,
        reason: str | None = None,
        timeout: float = WAIT_SECONDS,
    ) -> JobRecord:
        """Return the record in which one of the states, and all else asked for, held at once."""
        if not states:
            raise InputError('wait_for needs a state, such as "COMPLETED"')
        states = tuple(map(str.upper, states))
        goal = " or ".join(states)
        goal += f" with Restarts={restarts}" if restarts is not None else ""
        goal += f" for the reason {reason}" if reason else ""

        def reached(record: JobRecord) -> bool:
            who = record.part or "it"
            if restarts is not None and record.restarts > restarts:
                self.watch.require_no_stall(f"{self} with Restarts={restarts}")
                raise Impossible(f"{who} already has Restarts={record.restarts}")
            matches = restarts in (None, record.restarts) and reason in (None, record.reason)
            if states == ("PENDING",) and restarts is None and record.state == "RUNNING":
                raise Impossible(f"{who} has started")
            # A task that is cancelled while in a folded row leaves no record.
            is_cancelled = record.state == MISSING and "CANCELLED" in states
            return (record.state in states or is_cancelled) and matches

        with blaming_typos("job state", states, COUNTS_AS):
            record = self.wait_until(f"reach {goal}", reached, timeout)
        self.watch.milestones[self.id].append(record.state + (f" ({reason})" if reason else ""))
        return record

    def wait_for_end(self, timeout: float = WAIT_SECONDS) -> JobRecord:
        return self.wait_until("end", lambda record: record.is_final, timeout)

    def wait_for_preemption(self, timeout: float = WAIT_SECONDS) -> JobRecord:
        """Return the first record with a PreemptTime. Under GraceTime the job still lives."""
        record = self.wait_until("get preempted", lambda it: it.time("PreemptTime"), timeout)
        if record.is_final or record.state == "COMPLETING":
            self.watch.require_no_stall(f"the grace of {self}")
        return record

    def wait_for_output(self, text: str, timeout: float = WAIT_SECONDS) -> None:
        if not text:
            raise InputError("wait_for_output needs a text, since every output holds an empty one")
        self.wait_for_any(f"print {text!r}", lambda _: text in self.output(), timeout)

    def wait_for_start(self, runs: int = 1, timeout: float = WAIT_SECONDS) -> Run:
        """Wait until its script has started that often, in any task. RUNNING comes sooner."""
        if runs < 1:
            raise InputError("wait_for_start needs runs of 1 or more")
        goal = "start its script" + (f" {runs} times" if runs > 1 else "")
        self.wait_for_any(goal, lambda _: len(self.runs()) >= runs, timeout)
        if GATE_FILE in self.script:
            self.watch.poll()
            self.watch.history.mark("gate", f"{self} is held at a gate")
        return self.runs()[runs - 1]

    def wait_until(
        self, goal: str, reached: Callable[[JobRecord], object], timeout: float = WAIT_SECONDS
    ) -> JobRecord:
        """Wait until every record passes a test, or until the job can't move on.

        `goal` completes "job 7 did not ...".
        """

        def by_all(records: list[JobRecord]) -> JobRecord | None:
            behind = [it for it in records if not require_evaluated(reached(it))]
            if obstacle := next(filter(None, map(self._obstacle, behind)), None):
                raise Impossible(obstacle)
            return None if behind else parts.deciding(records)

        return self._wait(goal, by_all, timeout)

    def wait_for_any(
        self, goal: str, reached: Callable[[JobRecord], object], timeout: float = WAIT_SECONDS
    ) -> JobRecord:
        """Wait until one task or component passes a test, or until none can move on."""

        def by_one(records: list[JobRecord]) -> JobRecord | None:
            found = next((it for it in records if require_evaluated(reached(it))), None)
            if not found and all(obstacles := list(map(self._obstacle, records))):
                raise Impossible(obstacles[0])
            return found

        return self._wait(goal, by_one, timeout)

    def _wait(
        self, goal: str, choose: Callable[[list[JobRecord]], JobRecord | None], timeout: float
    ) -> JobRecord:
        deadline = self.watch.deadline(timeout)
        usual = deadline.seconds

        def condition() -> JobRecord | None:
            if not (records := self._last_records()):
                self.watch.require_no_stall(f"the end of {self}")
                raise Impossible("the controller no longer knows it")
            # Slurm's own wait before a retry is as long as the configuration says.
            deadline.seconds = max(
                deadline.seconds, usual + max(map(self.watch.retry_delay, records))
            )
            return choose(records)

        def last_seen() -> str:
            it = parts.deciding(self.watch.records[self.id])
            return f"{it.part or 'it'} is {it.state} ({it.reason})"

        return self.watch.until(f"{self} did not {goal}", condition, deadline, last_seen, self.id)

    def _obstacle(self, record: JobRecord) -> str | None:
        who = record.part or "it"
        if record.state == MISSING:
            return f"{who} left no record, as when it is cancelled before it starts"
        if record.is_final:
            return f"{who} ended {record.state} with exit code {record.exit_code}"
        if record.is_held:
            return f"{who} is held ({record.reason}) and will not start by itself"
        if record.state != "PENDING":
            return None
        if record.reason == "DependencyNeverSatisfied":
            return "its dependency can never be satisfied"
        return "the nodes that it needs are drained" if self._lacks_nodes(record) else None

    def _lacks_nodes(self, record: JobRecord) -> bool:
        required = set(host_names(record.fields["ReqNodeList"]))

        def lacks() -> bool:
            usable = {name for name, node in self.watch.nodes.items() if not node.drained}
            return bool(self.watch.nodes) and (not usable or not required <= usable)

        # Jobs and nodes are read one after the other. It counts only if the nodes are still
        # drained, and the job has stood still meanwhile: its own Prolog may just have failed.
        return lacks() and bool(self.watch.look_at_nodes()) and lacks() and record in self.records()

    def attempts(self) -> list[Attempt]:
        """Return accounting's rows, oldest first, once the job has ended and all have come."""
        self.wait_for_end()

        def caught_up() -> list[Attempt] | None:
            rows = self.owner.attempts(self.id)
            is_settled = rows and all(row.end for row in rows) and len(rows) >= count
            return rows if is_settled else None

        count = sum(record.restarts + 1 for record in self.watch.records[self.id])
        missed = f"accounting did not record the end of all {count} attempts of {self}"
        rows = self.watch.until(missed, caught_up, WAIT_SECONDS)
        self.watch.accounted[self.id] = " > ".join(f"{it.state} {it.exit_code}" for it in rows)
        return rows
