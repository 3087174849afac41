"""A client's Slurm commands: as text, and as the load that they put on Slurm."""

import itertools
import textwrap
from collections.abc import Mapping

from slurmlab.clients.events import Command, Events

NOT_QUERIES = ("salloc", "sbatch", "scancel", "srun")


def transcript(events: Events, replies: Mapping[str, tuple[str, str]]) -> str:
    """A command that got the same reply as the last time is only counted."""
    lines: list[str] = []
    latest: dict[str, tuple[int | None, str]] = {}

    def is_repeat(command: Command) -> bool:
        typed, printed = replies.get(command.id, (command.name, ""))
        before, latest[typed] = latest.get(typed), (command.status, printed)
        return before == latest[typed]

    for are_repeats, commands in itertools.groupby(events.commands, is_repeat):
        if are_repeats:
            lines.append(f"  ({len(list(commands))} more, with the same replies)")
            continue
        for command in commands:
            typed, printed = replies.get(command.id, (command.name, ""))
            status = "" if command.status is None else f"  [status {command.status}]"
            lines.append(f"{command.began - events.launched:.1f}s $ {typed}{status}")
            lines += textwrap.indent(printed, "    ").splitlines()
    return "\n".join(lines)


def load_of(events: Events, now: float, jobs: int) -> dict[str, float]:
    queries = sum(command.name not in NOT_QUERIES for command in events.commands)
    return {
        "queries": queries,
        "seconds": round((events.exited or now) - events.launched, 1),
        "jobs": jobs,
    }
