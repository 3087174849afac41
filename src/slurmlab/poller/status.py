"""What one poll says, and what each of Slurm's states counts as."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum


class Summary(StrEnum):
    """An array's summary is the first of these that any of its tasks is in."""

    RUNNING = "running"
    PENDING = "pending"
    FAILED = "failed"
    CANCELLED = "cancelled"
    TIMED_OUT = "timed out"
    COMPLETED = "completed"
    # Not a task's: Slurm gave nothing to go by.
    UNKNOWN = "unknown"


# The state of a task that was submitted and of which Slurm has no record.
MISSING = "MISSING"
_STATES = {
    Summary.RUNNING: "RUNNING SUSPENDED RESIZING COMPLETING SIGNALING STOPPED STAGE_OUT",
    Summary.PENDING: "PENDING CONFIGURING REQUEUED SPECIAL_EXIT REQUEUE_HOLD REQUEUE_FED "
    "RESV_DEL_HOLD",
    Summary.FAILED: "FAILED BOOT_FAIL NODE_FAIL OUT_OF_MEMORY",
    Summary.CANCELLED: f"CANCELLED PREEMPTED REVOKED {MISSING}",
    Summary.TIMED_OUT: "TIMEOUT DEADLINE",
    Summary.COMPLETED: "COMPLETED",
}
COUNTS_AS = {state: summary for summary, states in _STATES.items() for state in states.split()}
ACTIVE = (Summary.RUNNING, Summary.PENDING)


@dataclass(frozen=True)
class ArrayStatus:
    finished: bool
    summary: Summary
    # Slurm's word for each task. A plain job is the one task None.
    states: dict[int | None, str] = field(default_factory=dict, repr=False)
    counts: Counter[Summary] = field(default_factory=Counter)
    # A failed query, a state with no known meaning, or what the answer can't vouch for.
    notes: tuple[str, ...] = ()

    @property
    def succeeded(self) -> bool:
        return self.finished and self.summary is Summary.COMPLETED

    def __bool__(self) -> bool:
        # Otherwise `if poller.wait(60):` would take a failed array for a success.
        raise TypeError("a status is neither true nor false. Use its .finished or its .succeeded.")
