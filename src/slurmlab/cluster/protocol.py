"""What a cluster is to the checks. A lab, a twin and a real site all answer to this."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Protocol

from slurmlab.cluster.cases import Case, Portable, PreemptionPair
from slurmlab.cluster.clock import ClusterClock
from slurmlab.jobs.client import Slurm
from slurmlab.jobs.gates import Gate
from slurmlab.jobs.watch import Watch
from slurmlab.results.masking import Mask
from slurmlab.results.model import Check, Result

ONLY_IN_AN_UPGRADE = "it is about an upgrade. Run it with playbooks/upgrade.yml."


class Capability(Enum):
    """What a fixture may need of a cluster, beyond an ordinary user's Slurm."""

    SCENARIOS = auto()
    ROOT = auto()
    OTHER_USERS = auto()
    FAULTS = auto()
    CHANGES = auto()
    HOOKS = auto()
    LOGS = auto()
    UPGRADE = auto()


@dataclass(frozen=True)
class CheckRequest:
    """What one check asks of the cluster."""

    # It returns the scenario's folder. A cluster that takes no scenarios does not call it.
    scenario: Callable[[], Path]
    portable: Portable | None
    case: Case | None
    # Folders of this host that the check wants to see in the cluster.
    mounts: Callable[[], Sequence[Path]] = tuple
    # It is true for a test whose own program runs on this host, and has this host's time.
    needs_hosts_time: bool = False


class CheckContext(Protocol):
    """What one check works with. The fixtures are views of it."""

    details: dict[str, str]

    @property
    def watch(self) -> Watch: ...

    @property
    def clock(self) -> ClusterClock: ...

    @property
    def contest(self) -> PreemptionPair: ...

    def slurm(self, user: str) -> Slurm: ...

    def gate(self) -> Gate: ...

    def observe(self, name: str, value: object) -> None: ...

    def require_health(self) -> None:
        """Raise if the cluster broke meanwhile, so that what the check saw does not count."""

    def confirm_pass(self) -> None:
        """Raise if something went wrong beside what the check asserts."""

    def account_for(self, check: Check) -> None:
        """Add what was observed to the check's outcome."""

    def evidence(self) -> Iterator[tuple[str, bytes]]: ...


class Cluster(Protocol):
    mask: Mask
    # Whether its report lists the checks that the user left out, as one that is signed must.
    lists_deselected: bool

    @property
    def is_private(self) -> bool:
        """Whether only the user may read the report."""

    @property
    def notes(self) -> list[str]:
        """What the user should be told beside the verdict."""

    def lacks(self, capability: Capability) -> str:
        """Return why a check that needs this is skipped here. It is empty if there is no lack."""

    def claim(self) -> object:
        """Keep other runs away. Raises Refused if one is there already."""

    def asked(self) -> list[str]:
        """Return what the user named, beside scenarios and paths. Cases cover these entries."""

    def cases(self, portable: Portable) -> list[Case]:
        """Return the cases that a portable check is run for."""

    def context(self, request: CheckRequest) -> AbstractContextManager[CheckContext]:
        """Make the cluster ready for one check, and clean up after it."""

    def rerun_variables(self) -> Mapping[str, object] | None:
        """Return the variables that give this cluster again, if pytest alone can."""

    def describe(self, result: Result) -> None:
        """Add what is known of the cluster so far to the result."""

    def conclude(self) -> None:
        """Do the cleaning up whose failure belongs in the result."""

    def close(self) -> None: ...
