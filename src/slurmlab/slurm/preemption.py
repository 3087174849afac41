"""Who preempts whom, and what becomes of the victim, by a cluster's settings."""

from collections.abc import Mapping
from dataclasses import dataclass

from slurmlab.core.shapes import options_of

Fields = Mapping[str, str]
UNLIMITED = 2**32 - 1


@dataclass(frozen=True)
class Entrant:
    """A job, as far as preemption looks at it."""

    partition: str = ""
    # It counts only where preemption goes by QOS.
    qos: str = ""


@dataclass(frozen=True)
class Rules:
    """The settings may be as Slurm shows them, or as its files spell them."""

    config: Fields
    partitions: Mapping[str, Fields]
    qos: Mapping[str, Fields]

    @property
    def goes_by_qos(self) -> bool:
        return goes_by_qos(self.config)

    def tier(self, partition: str) -> int:
        own = self.partitions[partition]
        return number(own.get("PriorityTier") or own.get("Priority") or "1")

    def prey(self, qos: str) -> frozenset[str]:
        """Return the other QOS that this one preempts."""
        return _options(self.qos.get(qos, {}), "Preempt")

    def preempts_its_own(self, qos: str) -> bool:
        """Return whether a job may preempt one of the same QOS that has a lower priority."""
        return any("within" in _options(it, "PreemptMode") for it in (self.qos[qos], self.config))

    def outranks(self, rival: Entrant, victim: Entrant) -> bool:
        if self.goes_by_qos:
            return victim.qos.lower() in self.prey(rival.qos)
        return self.tier(rival.partition) > self.tier(victim.partition)

    def fate(self, victim: Entrant) -> str:
        """Return what a job that outranks this one does to it: CANCEL, REQUEUE, SUSPEND or OFF."""
        own = (
            self.qos.get(victim.qos, {}) if self.goes_by_qos else self.partitions[victim.partition]
        )
        # WITHIN says who may preempt, and leaves the fate to the cluster's mode.
        modes = _options(own, "PreemptMode") - {"cluster", "within"}
        modes = modes or _options(self.config, "PreemptMode")
        return next((it for it in ("CANCEL", "REQUEUE", "SUSPEND") if it.lower() in modes), "OFF")


def goes_by_qos(config: Fields) -> bool:
    return any(it.endswith("qos") for it in _options(config, "PreemptType"))


def number(value: str) -> int:
    """Read a number, for which Slurm also takes UNLIMITED."""
    return int(value) if value.isdecimal() else UNLIMITED


def _options(fields: Fields, key: str) -> frozenset[str]:
    value = next((it for name, it in fields.items() if name.lower() == key.lower()), "")
    return frozenset(it.lstrip("+") for it in options_of(value.lower()))
