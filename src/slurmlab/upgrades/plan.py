"""The Slurms that a rehearsal goes through, and its stages."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from slurmlab.cluster.cases import STAGES
from slurmlab.core.errors import InputError
from slurmlab.core.paths import ROOT
from slurmlab.slurm.releases import Release
from slurmlab.twins.record import Record

OWN_SCENARIO = ROOT / "roles" / "upgrade" / "cluster"
# One node is drained, and jobs run on two. A scenario that leaves their size open gets room.
NODES, CPUS = 3, 16
WAY_BACK = ("unrestored", "restored", "commands-first", "controller-first")
KEPT = "lab_keep keeps the upgraded lab. Leave it out to rehearse going back."
NO_TRAP = "both are builds of Slurm {}, which understand each other in any order"


@dataclass(frozen=True)
class Build:
    """One Slurm, and the scenario that it is given. A twin is made for each Slurm anew."""

    image: str
    version: str
    scenario: str
    # The key of what the user's roles changed in this image.
    roles: str = ""
    # The user's settings that this Slurm refuses or ignores, unlike the one before it.
    findings: list[dict[str, str]] = field(default_factory=list)

    @property
    def release(self) -> Release:
        return Release.parse(self.version)


def require_ascent(builds: list[Build]) -> None:
    for old, new in pairwise(builds):
        if old.image == new.image:
            raise InputError(f"lab_slurm names Slurm {old.version} twice, so nothing would change")
        if _numbers(new.version) < _numbers(old.version):
            raise InputError(
                f"lab_slurm: {new.version} is older than {old.version}. Name the oldest first. "
                "Going back is part of every rehearsal."
            )


def require_same_start(builds: list[Build]) -> None:
    """Refuse twins of which only the first lacks a setting, which would change in mid-upgrade."""
    first, second = (
        {it.what: it for it in Record.load(Path(build.scenario)).findings if it.how == "refuses"}
        for build in builds[:2]
    )
    for it in (first[what] for what in first if what not in second):
        raise InputError(
            f"Slurm {builds[0].version}, which the upgrade starts from, refuses {it.what} "
            f"({it.where}):\n  {it.words}\nGive the slurm.conf that runs on that version today."
        )


def _numbers(version: str) -> list[int]:
    return [int(it) for it in re.findall(r"\d+", version)[:3]]


@dataclass(frozen=True)
class Stage:
    kind: str
    # It differs from the kind only where there are several steps.
    name: str
    # The number of the step from `old` to `new`, from 1.
    step: int
    old: Build
    new: Build
    # Why it is left out.
    skip: str = ""


@dataclass(frozen=True)
class Plan:
    builds: list[Build]
    keeps_lab: bool = False
    # For each step, what became of the site's database.
    conversions: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Plan":
        return cls([Build(**it) for it in data["builds"]], data["keeps_lab"], data["conversions"])

    def stages(self, nodes: int) -> list[Stage]:
        """Return the stages in order. Only the last step is gone back from."""
        found, steps = [], len(self.builds) - 1
        for step, (old, new) in enumerate(pairwise(self.builds), 1):
            absent = {*WAY_BACK} if step < steps else set()
            absent |= {"site-database"} if step > len(self.conversions) else set()
            absent |= {"nodes"} if nodes < 2 else set()
            for kind in (it for it in STAGES if it not in absent):
                name = f"{step}-{kind}" if steps > 1 else kind
                found.append(Stage(kind, name, step, old, new, self._skip(kind, old, new)))
        return found

    def _skip(self, kind: str, old: Build, new: Build) -> str:
        if kind in WAY_BACK and self.keeps_lab:
            return KEPT
        is_trap = kind in WAY_BACK and kind != "restored"
        return NO_TRAP.format(old.release) if is_trap and old.release == new.release else ""
