"""A client's Slurm commands: as text, and as the load that they put on Slurm."""

import itertools
import shlex
import textwrap

from slurmlab.clients.events import SUBMISSIONS, Command, Events

NOT_QUERIES = ("scancel", *SUBMISSIONS)
MAX_REPLY_CHARACTERS = 4000
MAX_TRANSCRIPT_CHARACTERS = 1_000_000


def transcript(events: Events) -> str:
    """Return the client's commands as text. One that repeats its last reply is only counted."""
    lines: list[str] = []
    latest: dict[tuple[str, ...], tuple[int | None, str]] = {}

    def is_repeat(command: Command) -> bool:
        typed = (command.name, *command.words)
        before, latest[typed] = latest.get(typed), (command.status, command.reply)
        return before == latest[typed]

    for are_repeats, commands in itertools.groupby(events.commands, is_repeat):
        if are_repeats:
            lines.append(f"  ({len(list(commands))} more, with the same replies)")
        else:
            lines += (with_its_reply(command, events) for command in commands)
    return "\n".join(lines)[-MAX_TRANSCRIPT_CHARACTERS:]


def with_its_reply(command: Command, events: Events) -> str:
    typed = shlex.join([command.name, *command.words])
    if command.status is not None:
        typed += f"  [{'signal' if command.status < 0 else 'status'} {abs(command.status)}]"
    elif command.ended and not command.is_submission:
        typed += "  [killed]"
    reply = textwrap.indent(command.reply[-MAX_REPLY_CHARACTERS:], "    ").splitlines()
    return "\n".join([f"{command.began - events.launched:.1f}s $ {typed}", *reply])


def load_of(events: Events, now: float, jobs: int) -> dict[str, float]:
    queries = sum(command.name not in NOT_QUERIES for command in events.commands)
    return {
        "queries": queries,
        "seconds": round((events.exited or now) - events.launched, 1),
        "jobs": jobs,
    }
