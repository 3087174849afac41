"""How one check runs in a lab, on a twin and on a real site: what it needs, and where it goes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from slurmlab.core.errors import InputError

T = TypeVar("T")

# In the order in which they run on a site.
Over = Literal[
    "cluster",
    "versions",
    "promises",
    "targets",
    "partitions",
    "reserved partitions",
    "jobs",
    "sweeps",
    "policies",
    "contests",
]

# The stages of an upgrade, in order.
STAGES = {
    "site-database": "The site's own database is converted, apart from the lab.",
    "before": "The old Slurm is filled with jobs.",
    "database": "slurmdbd is upgraded.",
    "controller": "slurmctld is upgraded.",
    "first-node": "slurmd is upgraded on one node.",
    "nodes": "slurmd is upgraded on the other nodes, one by one.",
    "commands": "The commands on the login host are upgraded.",
    "finished": "Every job is let go, and runs to its end.",
    "unrestored": "A trap: the old daemons are started on what the new ones left.",
    "restored": "The backups are restored, and the old Slurm runs again.",
    "commands-first": "A trap: the commands are upgraded before the daemons.",
    "controller-first": "A trap: slurmctld is upgraded before slurmdbd.",
}
# The stages through which the jobs are carried.
LIVE_STAGES = ("before", "database", "controller", "first-node", "nodes", "commands")


@dataclass(frozen=True)
class Portable:
    """The arguments of the marker `portable`. docs/checks.md describes them."""

    over: Over = "jobs"
    needs: tuple[str, ...] = ()
    # What becomes of the victim, for a check over contests.
    mode: str = ""
    on: tuple[str, ...] = ("lab", "twin", "site")
    jobs: int = 1
    # Starts of a script, counted once for each node.
    starts: int = 1
    # The arguments of the marker `stage`.
    stages: tuple[str, ...] = ()


@dataclass(frozen=True)
class PreemptionPair:
    """Two jobs that want one node. Each has sbatch's options."""

    node: str
    victim: Mapping[str, object] = field(default_factory=dict)
    preemptor: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    """One thing that a portable check is run for, such as a partition or a promise."""

    name: str
    # A twin's folder. On a site, only the heading under which the check is reported.
    scenario: str
    options: Mapping[str, object] = field(default_factory=dict)
    # Why the check does not apply here, where that is known beforehand.
    skip: str = ""
    # The target, policy, promise or contest.
    subject: object = None
    # Who stands for the ordinary user, on a twin.
    user: str = "alice"
    # The entries that the user named, and that a check of this case answers for.
    covers: tuple[str, ...] = ()
    # How long the cluster's timers keep a check of this case waiting, where that is known.
    seconds: int = 0
    # Cases with a lower number run first.
    turn: int = 0

    def about(self, kind: type[T]) -> T:
        """Return the subject, which a fixture needs to be of this kind."""
        if not isinstance(self.subject, kind):
            raise InputError(
                f"a fixture of this check needs a {kind.__name__}, and its case has none. "
                "Change `over` in the marker `portable`."
            )
        return self.subject
