"""Parses the rows of squeue and sacct into the state of each task."""

import re

from slurmlab.poller.status import COUNTS_AS

# The most that Slurm's MaxArraySize allows.
MAX_TASKS = 4_000_001
# The parts of a heterogeneous job, such as 12+0, count as its tasks.
ROW = re.compile(r"(\d+)(?:[_+](?:(\d+)|\[(.*)\]))?(\.\S+)?")
SPAN = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9})(?::([1-9][0-9]{0,8}))?)?")

States = dict[int | None, str]


class UnreadableRow(ValueError):
    pass


def task_ids(ranges: str) -> list[int]:
    """Return the tasks of a text such as `0-15:4,20%2`, as sbatch and squeue spell it."""
    tasks: list[int] = []
    for part in re.sub(r"%\d+$", "", ranges.strip()).split(","):
        match = SPAN.fullmatch(part.strip())
        if not match or int(match[2] or match[1]) < int(match[1]):
            raise UnreadableRow(f"{ranges[:80]!r} is cut short, or is not a list of tasks")
        span = range(int(match[1]), int(match[2] or match[1]) + 1, int(match[3] or 1))
        if len(tasks) + len(span) > MAX_TASKS:
            raise UnreadableRow(f"{ranges[:80]!r} has more than the limit of {MAX_TASKS} tasks")
        tasks += span
    return tasks


def state_name(text: str) -> str:
    """Return the state's full name, such as CANCELLED for `CANCELLED by 0` or `CANCELLED+`."""
    word = text.split()[0]
    stem = word.removesuffix("+")
    if word == stem or stem in COUNTS_AS:
        return stem
    candidates = [state for state in COUNTS_AS if state.startswith(stem)]
    return candidates[0] if len(candidates) == 1 else word


class Rows:
    """Lines of `ID|STATE` for one job. Of two rows for one task, the later one holds."""

    def __init__(self, text: str, job_id: int) -> None:
        self.own: States = {}
        self.folded: States = {}
        for line in filter(str.strip, text.splitlines()):
            name, _, rest = line.partition("|")
            match, state = ROW.fullmatch(name.strip()), rest.partition("|")[0]
            if not match or not state.strip():
                raise UnreadableRow(f"the row {line[:80]!r} is cut short, or is not a job's")
            job, task, ranges, step = match.groups()
            if int(job) != job_id or step:
                continue
            if ranges is None:
                self.own[int(task) if task else None] = state_name(state)
            else:
                self.folded.update(dict.fromkeys(task_ids(ranges), state_name(state)))

    @property
    def states(self) -> States:
        """The state of each task. Its own row wins over a folded row that still lists it."""
        return self.folded | self.own
