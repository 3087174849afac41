"""What differs between two specs, and what it takes to put that in force under live jobs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from slurmlab.scenarios.declared import accounting_commands, reservation_commands
from slurmlab.scenarios.scenario import TWIN_RECORD
from slurmlab.scenarios.spec import ClusterSpec
from slurmlab.slurm.releases import Release, release_data

Action = Literal["", "reconfigure", "restart"]
USERS_FILES = {"lab-passwd", "lab-group"}
# slurmctld refuses its state after a change of these, or drops the jobs in it.
KEYS_OF_THE_STATE = ("ClusterName", "SelectType", "SwitchType")
# A job that runs was started with these, and could not be found or trusted afterwards.
KEYS_OF_RUNNING_JOBS = ("AuthType", "CredType", "ProctrackType", "SlurmctldPort", "SlurmdPort")
LABELS_OF_A_NODE = {"feature", "features", "weight"}


@dataclass(frozen=True)
class Changes:
    old: ClusterSpec
    new: ClusterSpec

    @property
    def files(self) -> list[str]:
        """Those in /etc/slurm that were added, edited or removed."""
        conf = ["slurm.conf"] if self.old.conf != self.new.conf else []
        return [*conf, *_differing(self.old.files, self.new.files)]

    @property
    def settings(self) -> list[str]:
        return _differing(self.old.conf.settings, self.new.conf.settings)

    @property
    def partitions(self) -> list[str]:
        return _differing(self.old.conf.partitions, self.new.conf.partitions)

    @property
    def nodes(self) -> list[str]:
        return _differing(self.old.conf.nodes, self.new.conf.nodes)

    @property
    def resized_nodes(self) -> list[str]:
        """Those that are gone or have other resources. Slurm ends the jobs on them."""
        old, new = (
            {name: _resources(it) for name, it in spec.conf.nodes.items()}
            for spec in (self.old, self.new)
        )
        return [it for it in _differing(old, new) if it in old]

    @property
    def has_other_users(self) -> bool:
        return bool(USERS_FILES.intersection(self.files))

    @property
    def accounting(self) -> list[list[str]]:
        return accounting_commands(self.old.accounting, self.new.accounting, self.new.source)

    @property
    def reservations(self) -> list[list[str]]:
        return reservation_commands(self.old.reservations, self.new.reservations, self.new.source)

    def names(self) -> list[str]:
        """Name all that has changed, for the user."""
        kinds = {
            "accounting": self.old.accounting != self.new.accounting,
            "reservations": self.old.reservations != self.new.reservations,
            "your roles": self.old.roles != self.new.roles,
        }
        return [
            *self.settings,
            *(f"the partition {it}" for it in self.partitions),
            *(f"the node {it}" for it in self.nodes),
            *(it for it in self.files if it not in ("slurm.conf", TWIN_RECORD, *USERS_FILES)),
            *(kind for kind, has_changed in kinds.items() if has_changed),
        ]

    def action(self, release: Release) -> tuple[Action, list[str]]:
        """Return what the daemons must do, and the changes for whose sake."""
        pattern = release.pick(release_data()["needs_restart"])
        causes = [it for it in self.settings if re.fullmatch(pattern, it, re.I | re.VERBOSE)]
        # Slurm reads a script each time that it runs it, and Lua whenever the file is newer.
        read_at_start = [it for it in self.files if it.endswith((".conf", ".yaml", ".so"))]
        if not release.pick(release_data()["reconfigure_restarts"]):
            causes += [it for it in read_at_start if it != "slurm.conf"]
            # Backfill would first sleep out its old interval, and only then complain of a mistake.
            causes += ["backfill's options"] if _backfill(self.old) != _backfill(self.new) else []
        causes += ["the nodes"] if self.nodes else []
        if causes:
            return "restart", causes
        # slurmctld remembers that it did not know a user.
        return ("reconfigure" if read_at_start or self.has_other_users else ""), []

    def obstacle(self) -> str:
        """Explain why only a switch can make this change. It is empty if nothing stands against."""
        if self.old.clock != self.new.clock:
            return "A running lab can't get another kind of clock."
        old, new = (it.accounting.extra_users() for it in (self.old, self.new))
        if moved := [user for user in old if new.get(user, old[user]) != old[user]]:
            return f"{moved[0]} would get another uid. Add and remove users only at the end."
        if keys := [it for it in self.settings if it in KEYS_OF_THE_STATE]:
            return f"Slurm can't keep its jobs through a change of {keys[0]}."
        return ""


def _differing(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    return [key for key in {**old, **new} if old.get(key) != new.get(key)]


def _backfill(spec: ClusterSpec) -> list[str]:
    return re.findall(r"(?i)\bbf_[^,]*", spec.conf.settings.get("SchedulerParameters", ""))


def _resources(settings: Mapping[str, str]) -> dict[str, str]:
    return {key: it for key, it in settings.items() if key.lower() not in LABELS_OF_A_NODE}
