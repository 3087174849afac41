"""Decides how long a state stays in a client's view."""

from dataclasses import dataclass
from enum import Enum, auto

from slurmlab.clients.events import Events
from slurmlab.clients.proofs import Exposure

# A client that still asks this long after it saw a state has chosen to wait on.
SETTLE_SECONDS = 2
# What a client may take on top of its own polling, to submit, to look and to answer.
PATIENCE_SECONDS = 40
# Some clients ask a further question only at every tenth poll.
MANY_POLLS = 15
# No count of polls, and no single query, is waited for any longer. squeue retries for 18 s.
LONG_SECONDS = 60


class Seen(Enum):
    # The client saw what it was to see, and chose to wait on.
    MET = auto()
    # It went on asking, but in a way that does not show the fault.
    MISSED = auto()
    # It did not ask twice.
    SILENT = auto()


@dataclass(frozen=True)
class Showing:
    since: float
    # The client counts as silent once it has made no query for this long.
    patience: float
    # Without one, any poll will do.
    exposure: Exposure | None = None
    at_least: float = 0
    polls: int = 0

    def outcome(self, events: Events, now: float) -> Seen | None:
        """Return None for as long as the state must stay in view."""
        polls, elapsed = events.polls(self.since), now - self.since
        if elapsed < self.at_least:
            return None
        proof = self.exposure.proof(events) if self.exposure else next(iter(polls), None)
        if proof and events.has_waited_on(proof.began, SETTLE_SECONDS):
            return Seen.MET if len(polls) >= self.polls or elapsed >= LONG_SECONDS else None
        # A query that is still trying may yet fail.
        if any(not it.ended and now - it.began < LONG_SECONDS for it in polls):
            return None
        if not proof and events.has_waited_on(self.since, SETTLE_SECONDS):
            return Seen.MISSED if len(polls) >= MANY_POLLS or elapsed >= LONG_SECONDS else None
        latest = max([self.since, *(it.ended or it.began for it in polls)])
        return Seen.SILENT if now - latest >= self.patience else None
