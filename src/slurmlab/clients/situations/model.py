"""What a situation is. Its function provokes it, and its docstring says what the client meets."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field

from slurmlab.clients.driver import ClientDriver
from slurmlab.results.model import Check, Outcome
from slurmlab.slurm.settings import Layer

Provocation = Callable[[ClientDriver], None]


@dataclass(frozen=True)
class LabSetup:
    """A lab that situations share, and its settings on top of roles/client/cluster."""

    name: str
    slurm_conf: Layer = field(default_factory=dict, hash=False)
    # False where each situation disturbs the whole cluster, or moves its clock.
    side_by_side: bool = True
    # A lab whose situations take longest is started before `success` has shown them to be of use.
    starts_early: bool = False


SHARED = LabSetup("shared")
DISTURBED = LabSetup("outages", side_by_side=False, starts_early=True)
# It is the same again, so that the longest situations need not wait for each other.
DELAYED = LabSetup("delays", side_by_side=False, starts_early=True)
# Ids start over after 60.
FORGETFUL = LabSetup("forgetful", {"MinJobAge": "2", "MaxJobId": "60", "MaxJobCount": "50"}, False)
NO_ACCOUNTS = LabSetup("noaccounts", {"AccountingStorageType": None})
NO_RECORDS = LabSetup("norecords", {"AccountingStorageType": None, "MinJobAge": "2"}, False)


@dataclass(frozen=True)
class Situation:
    name: str
    about: str
    # What a right client does.
    advice: str
    provoke: Provocation
    setup: LabSetup
    # Keys of client.yml that must be true.
    needs: tuple[str, ...]
    # Those that wait long for Slurm start first.
    is_long: bool

    @property
    def entry(self) -> str:
        """How a result lists it among the things that were asked for."""
        return f"situation {self.name}"

    def check(self, outcome: Outcome, reason: str = "") -> Check:
        return Check(self.name, "client", outcome, reason, about=self.about, covers=[self.entry])


def situation(
    advice: str, setup: LabSetup = SHARED, needs: tuple[str, ...] = (), is_long: bool = False
) -> Callable[[Provocation], Situation]:
    def make(provoke: Provocation) -> Situation:
        name, about = provoke.__name__.replace("_", "-"), inspect.getdoc(provoke) or ""
        return Situation(name, about, advice, provoke, setup, needs, is_long)

    return make
