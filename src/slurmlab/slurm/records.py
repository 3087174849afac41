"""Typed records, parsed from what Slurm's commands print."""

import re
from dataclasses import dataclass, field

from slurmlab.poller.rows import task_ids
from slurmlab.poller.status import ACTIVE, COUNTS_AS
from slurmlab.slurm.ranges import expand

FINAL_STATES = {state for state, summary in COUNTS_AS.items() if summary not in ACTIVE}
NODE_FLAGS = {
    *("ALLOCATED", "BLOCKED", "CLOUD", "COMPLETING", "DOWN", "DRAIN", "ERROR", "FAIL", "FUTURE"),
    *("IDLE", "INVALID_REG", "MAINTENANCE", "MIXED", "NOT_RESPONDING", "PLANNED", "POWERED_DOWN"),
    *("POWERING_DOWN", "POWERING_UP", "POWER_DOWN", "POWER_UP", "REBOOT_ISSUED"),
    *("REBOOT_REQUESTED", "RESERVED", "UNKNOWN"),
}
# These hold users' text, which runs to the end of its line and may look like more fields.
FREE_TEXT = re.compile(
    r"(?:^\s*(?:AdminComment|Command|Comment|Extra|OS|Reason|StdErr|StdIn|StdOut|SubmitLine"
    r"|SystemComment|WorkDir)| JobName)=(.*)"
)
FIELD = re.compile(r"(?:^|(?<=\s))([A-Za-z][\w:/]*)=(\S*)")
EMPTY = {"", "(null)", "None", "None assigned", "Unknown", "N/A"}
# The ArrayTaskId of a folded row whose last task was cancelled.
NO_TASK = "4294967294"
ACCOUNTING_FIELDS = "JobID,State,ExitCode,NodeList,Start,End"


def parse_fields(text: str, first_key: str) -> list[dict[str, str]]:
    """Read the records of `scontrol show`, each of which starts with `first_key`."""
    records: list[dict[str, str]] = []
    for line in text.split("\n"):
        if line.startswith(f"{first_key}="):
            records.append({})
        if not records:
            continue
        free = FREE_TEXT.search(line)
        pairs = FIELD.findall(line[: free.start()] if free else line)
        if free:
            pairs.append((free[0].partition("=")[0].strip(), free[1].strip()))
        for key, value in pairs:
            records[-1].setdefault(key, value)
    return records


def parse_config(text: str) -> dict[str, str]:
    """Read `scontrol show config`, without the other files that it appends."""
    settings: dict[str, str] = {}
    for key, value in re.findall(r"(?m)^([\w\[\]]+) *= ?(.*)$", text):
        settings.setdefault(key, value.strip())
    return settings


def host_names(ranges: str) -> list[str]:
    return [] if ranges in EMPTY else expand(ranges)


def names_in(value: str) -> list[str]:
    """Return the names in a field that may hold a list, such as a job's Partition."""
    return [] if value in EMPTY else value.split(",")


def _epoch(text: str) -> int | None:
    return int(text) if text.isdigit() else None


@dataclass(frozen=True)
class JobRecord:
    """The controller's view of a job, or of one array task or folded row, at one instant."""

    id: int
    array_id: int | None
    tasks: str
    state: str
    reason: str
    priority: int
    restarts: int
    exit_code: str
    nodes: list[str]
    fields: dict[str, str] = field(repr=False, compare=False)

    @classmethod
    def parse_all(cls, text: str) -> list["JobRecord"]:
        return [
            cls(
                id=int(it["JobId"]),
                array_id=int(it["ArrayJobId"]) if "ArrayJobId" in it else None,
                tasks=it.get("ArrayTaskId", "").replace(NO_TASK, ""),
                state=it["JobState"],
                reason=it["Reason"],
                priority=int(it["Priority"]),
                restarts=int(it["Restarts"]),
                exit_code=it["ExitCode"],
                nodes=host_names(it["NodeList"]),
                fields=it,
            )
            for it in parse_fields(text, "JobId")
        ]

    @property
    def belongs_to(self) -> set[int]:
        """Its own id, and that of its array or heterogeneous job."""
        return {self.id, self.array_id or int(self.fields.get("HetJobId", self.id))}

    @property
    def task_ids(self) -> list[int]:
        return task_ids(self.tasks) if self.tasks else []

    @property
    def part(self) -> str:
        """A name such as `task 3`, `tasks 4-7%2` or `component 1`. It is empty for a plain job."""
        if self.tasks:
            return f"task {self.tasks}" if self.tasks.isdigit() else f"tasks {self.tasks}"
        offset = self.fields.get("HetJobOffset")
        return f"component {offset}" if offset else ""

    @property
    def is_final(self) -> bool:
        return self.state in FINAL_STATES

    @property
    def is_held(self) -> bool:
        return self.priority == 0 and self.state in ("PENDING", "SPECIAL_EXIT", "REQUEUE_HOLD")

    def time(self, key: str) -> int | None:
        """StartTime, EndTime, PreemptTime and the like, in seconds since 1970."""
        return _epoch(self.fields.get(key, ""))


@dataclass(frozen=True)
class NodeRecord:
    name: str
    state: str
    reason: str
    fields: dict[str, str] = field(repr=False, compare=False)

    @classmethod
    def parse_all(cls, text: str) -> list["NodeRecord"]:
        return [
            cls(
                name=it["NodeName"],
                # Before 21.08, a star marks a node that does not respond.
                state=it["State"].replace("*", "+NOT_RESPONDING"),
                reason=re.sub(r" \[[^\[\]]*@[^\[\]]*\]$", "", it.get("Reason", "")),
                fields=it,
            )
            for it in parse_fields(text, "NodeName")
        ]

    @property
    def flags(self) -> set[str]:
        return set(self.state.split("+"))

    @property
    def drained(self) -> bool:
        return "DRAIN" in self.flags

    @property
    def down(self) -> bool:
        return "DOWN" in self.flags

    @property
    def is_out_of_service(self) -> bool:
        signs = ("DOWN", "DRAIN", "ERROR", "FAIL", "INVAL", "NOT_RESPONDING", "UNKNOWN")
        # A node that power saving has stopped, or is just starting, can't answer.
        is_asleep = self.is_powered_down or "POWERING_UP" in self.flags
        flags = self.flags - ({"NOT_RESPONDING"} if is_asleep else set())
        return any(flag.startswith(signs) for flag in flags)

    @property
    def is_powered_down(self) -> bool:
        # Before 21.08, the flag is called POWER.
        return bool(self.flags & {"POWER", "POWERED_DOWN", "POWERING_DOWN"})

    @property
    def is_in_maintenance(self) -> bool:
        return bool(self.flags & {"MAINT", "MAINTENANCE"})

    @property
    def idle(self) -> bool:
        # 20.11 calls an idle node in a reservation just RESERVED.
        return self.flags <= {"IDLE", "PLANNED", "RESERVED"}


@dataclass(frozen=True)
class Attempt:
    """A row of accounting: one try at running a job or a task."""

    job: str
    state: str
    cancelled_by: int | None
    exit_code: str
    nodes: list[str]
    start: int | None
    end: int | None

    @classmethod
    def parse_all(cls, text: str) -> list["Attempt"]:
        attempts = []
        for line in text.splitlines():
            job, state, exit_code, nodes, start, end = line.split("|")
            state, _, canceller = state.partition(" by ")
            attempts.append(
                cls(
                    job=job,
                    state=state,
                    cancelled_by=int(canceller) if canceller else None,
                    exit_code=exit_code,
                    nodes=host_names(nodes),
                    start=_epoch(start),
                    end=_epoch(end),
                )
            )
        return attempts

    @property
    def node(self) -> str | None:
        return self.nodes[0] if self.nodes else None


@dataclass(frozen=True)
class Run:
    """A start of a job's script, as the script itself recorded it."""

    job_id: int
    task: int | None
    restart_count: int
    node: str

    # Appended to the file `runs` by every job.
    LINE = '"$SLURM_JOB_ID ${SLURM_ARRAY_TASK_ID:--} ${SLURM_RESTART_COUNT:-0} $SLURMD_NODENAME"'

    @classmethod
    def parse_all(cls, text: str) -> list["Run"]:
        return [
            cls(int(job_id), None if task == "-" else int(task), int(restarts), node)
            for job_id, task, restarts, node in map(str.split, text.splitlines())
        ]
