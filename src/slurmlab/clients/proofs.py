"""What a client's recorded commands must show before it has met a situation's fault."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from slurmlab.clients.events import Command, Events
from slurmlab.jobs.commands import SILENCE

# As `squeue --format=%t` prints them.
SHORT_STATES = {
    "COMPLETED": "CD",
    "COMPLETING": "CG",
    "CONFIGURING": "CF",
    "NODE_FAIL": "NF",
    "PENDING": "PD",
    "PREEMPTED": "PR",
    "REQUEUED": "RQ",
    "SPECIAL_EXIT": "SE",
    "SUSPENDED": "S",
}
# Both squeue and sacct cut a state at the width of its column.
LETTERS_OF_A_CUT_STATE = 8


@dataclass(frozen=True)
class Sign:
    """How a command shows that the client met a fault. `words` completes "no command ..."."""

    words: str
    is_in: Callable[[Command], object]


@dataclass
class Exposure:
    """The time for which a fault was kept up, by the lab's clock."""

    sign: Sign
    since: float
    until: float = math.inf

    def proof(self, events: Events) -> Command | None:
        """Return the first command that ran wholly within that time, and has the sign."""
        ended = (it for it in events.commands if it.ended and it.ended <= self.until)
        return next((it for it in ended if it.began >= self.since and self.sign.is_in(it)), None)


def answered(*names: str) -> Sign:
    """Return the sign of a fault that shows in every answer, unless the client filters it out."""
    return Sign(
        f"was a query by {' or '.join(names)}",
        lambda it: it.is_poll and it.name in names and it.status == 0,
    )


def asked() -> Sign:
    return Sign("asked about the job", lambda it: it.is_poll)


def asked_about(job: int) -> Sign:
    return Sign(f"asked about job {job}", lambda it: it.is_poll and _names(it, job))


def unanswered(*names: str) -> Sign:
    """Return the sign of a query that found no daemon, or that the client gave up on."""

    def is_in(command: Command) -> object:
        was_killed = command.has_failed and (command.status or -1) < 0
        # Whatever its status: sacct can lose slurmdbd in mid-query, and still exit 0.
        is_lost = was_killed or SILENCE.search(command.reply)
        return command.is_poll and command.name in names and is_lost

    return Sign(f"was a query by {' or '.join(names)} that got no answer", is_in)


def timed_out_submission() -> Sign:
    return Sign("was a submission that timed out", lambda it: it.is_submission and it.has_failed)


def printed(name: str, pattern: str, words: str) -> Sign:
    return Sign(
        f"had {name} print {words}", lambda it: it.name == name and re.search(pattern, it.reply)
    )


def state(job: int, *states: str) -> Sign:
    """Return the sign of a state that the controller shows, and that accounting may not have.

    Whatever the controller says of the job meanwhile counts, since the client chose the columns.
    """
    forms = [it[:LETTERS_OF_A_CUT_STATE] for it in states]
    forms += [rf"{SHORT_STATES[it]}(?=[\s|,;]|$)" for it in states]
    pattern = re.compile(rf"(?<![\w:-])(?:{'|'.join(forms)})")

    def is_in(command: Command) -> object:
        if not command.is_poll or command.status != 0 or not command.reply.strip():
            return False
        is_listed = command.name in ("scontrol", "squeue") and _has_number(command.reply, job)
        return is_listed or pattern.search(command.reply) or _is_row_of(command, job)

    return Sign(f"showed the job as {' or '.join(states)}", is_in)


def _is_row_of(command: Command, job: int) -> bool:
    """Without a heading, anything that squeue prints for one job is that job's row."""
    has_no_heading = any(re.fullmatch(r"-[a-z]*h\S*|--noheader", it) for it in command.words)
    return command.name == "squeue" and has_no_heading and _names(command, job)


def _names(command: Command, job: int) -> bool:
    return _has_number(" ".join([*command.words, command.reply]), job)


def _has_number(text: str, job: int) -> bool:
    """Return whether the number stands as a word or begins a task's id, and is not in a time or a
    name.
    """
    return bool(re.search(rf"(?:(?<![\w:.-])|(?<=-j)){job}(?![^\W_]|[:-]\d)", text))
