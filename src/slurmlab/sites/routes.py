"""How each target is checked: as it is, inside the agreed reservation, or with no job that runs."""

from dataclasses import dataclass
from typing import Literal

from slurmlab.sites import preempting
from slurmlab.sites.admission import Admission, refusing
from slurmlab.sites.inventory import Site
from slurmlab.sites.jobs import Target
from slurmlab.slurm.preemption import goes_by_qos

REMEDY = (
    "To get that checked, reserve some of its nodes, and name the reservation as the target's "
    "`reservation` and in site_consent."
)


@dataclass(frozen=True)
class Route:
    # With the reservation, if its jobs go there.
    target: Target
    way: Literal["plain", "reserved", "held"]
    # How its jobs could preempt.
    power: str = ""

    @property
    def why_not_run(self) -> str:
        return f"no job runs in {self.target.name}, since {self.power}. {REMEDY}"


def forecast(admission: Admission, target: Target) -> str:
    """Explain how the target's jobs could preempt, as far as its options tell."""
    return admission.power_of(preempting.Request.of_options(target.options))


def needs_held_job(admission: Admission, target: Target) -> bool:
    """Return whether a held job must show what the target's jobs can do.

    Only a real job shows which QOS is the default.
    """
    with refusing():
        is_unknown = goes_by_qos(admission.facts.config) and "qos" not in target.options
    return is_unknown or bool(forecast(admission, target))


def route(site: Site, admission: Admission, target: Target, power: str) -> Route:
    if not power:
        return Route(target, "plain")
    name = target.reservation or (site.preemption.reservation if site.preemption else "")
    if name not in site.agreed:
        return Route(target, "held", power)
    with refusing():
        facts = admission.facts
        reserved = admission.confinement.reservation(facts, name).nodes
        is_known = not target.reservation and not facts.hides("partition")
        if is_known and set(reserved).isdisjoint(facts.nodes_of(target.partition)):
            return Route(target, "held", power)
    return Route(target.inside(name), "reserved", power)
