"""Whether a job could push out someone else's, by what the site lets an ordinary user read."""

from collections.abc import Mapping
from dataclasses import dataclass

from slurmlab.jobs.facts import Facts
from slurmlab.slurm.preemption import Entrant, goes_by_qos
from slurmlab.slurm.records import JobRecord, names_in


@dataclass(frozen=True)
class Request:
    """What decides a job's power to preempt. A job may name several of each."""

    partitions: list[str]
    qos: list[str]
    reservations: list[str]
    has_licences: bool
    oversubscribes: bool

    @classmethod
    def of_job(cls, job: JobRecord) -> "Request":
        return cls(
            names_in(job.fields["Partition"]),
            job.fields["QOS"].split(","),
            names_in(job.fields.get("Reservation", "")),
            bool(names_in(job.fields["Licenses"])),
            job.fields["OverSubscribe"] == "YES",
        )

    @classmethod
    def of_options(cls, options: Mapping[str, object]) -> "Request":
        """Return a forecast from a target's options, before defaults and the site's rules apply."""
        return cls(
            names_in(str(options["partition"])),
            names_in(str(options.get("qos", "")).lower()),
            names_in(str(options.get("reservation", ""))),
            "licenses" in options,
            bool(options.get("oversubscribe")),
        )


def is_possible_here(facts: Facts) -> bool:
    """Return whether any job can preempt on this cluster.

    A federation counts, since a sibling cluster may preempt whatever this one does.
    """
    return (
        bool(facts.options("PreemptType"))
        or has_gang_scheduling(facts)
        or facts.is_federated
        or any(it.lends_nodes for it in facts.reservations.values())
    )


def reclaims_licences(facts: Facts, request: Request) -> bool:
    """Return whether the job preempts for a licence, on any node and outside any reservation."""
    return request.has_licences and "reclaim_licenses" in facts.options("PreemptParameters")


def power_of(facts: Facts, request: Request) -> str:
    """Explain how this job could preempt others, or why that is hidden. Empty if it can't."""
    kind = facts.options("PreemptType")
    if not kind <= {"qos", "partition_prio"}:
        return f"the rules of {facts.config['PreemptType']} are not known"
    power = _by_reservation(facts, request)
    if "partition_prio" in kind or has_gang_scheduling(facts):
        if facts.hides("partition"):
            return "PrivateData hides which partitions can preempt"
        for name in request.partitions:
            power = power or _by_partition(facts, name, request)
    for name in request.qos if goes_by_qos(facts.config) else ():
        power = power or _by_qos(facts, name)
    return power


def has_gang_scheduling(facts: Facts) -> bool:
    return "gang" in facts.options("PreemptMode")


def _by_reservation(facts: Facts, request: Request) -> str:
    for name, it in facts.reservations.items():
        attracts = "MAGNETIC" in it.flags and not request.reservations
        if it.lends_nodes and (attracts or name in request.reservations):
            return f"jobs in the reservation {name} preempt those that borrow it (MaxStartDelay)"
    return ""


def _by_partition(facts: Facts, name: str, request: Request) -> str:
    if name not in facts.partitions:
        return f"the partition {name} is not shown"
    own, has_gang = facts.partitions[name], has_gang_scheduling(facts)
    sharing = ("FORCE", "YES") if request.oversubscribes else ("FORCE",)
    if has_gang and own["OverSubscribe"].startswith(sharing):
        return f"jobs in {name} take turns with others, which suspends them"
    if goes_by_qos(facts.config):
        return ""
    nodes, reaches_all = set(facts.nodes_of(name)), reclaims_licences(facts, request)
    victims = [
        other
        for other, fields in facts.partitions.items()
        if facts.preemption.outranks(Entrant(name), Entrant(other))
        and (fields["PreemptMode"] != "OFF" or has_gang)
        and (reaches_all or not nodes.isdisjoint(facts.nodes_of(other)))
    ]
    return f"jobs in {name} can preempt those in {', '.join(victims)}" if victims else ""


def _by_qos(facts: Facts, name: str) -> str:
    """Explain how a job of this QOS could preempt. The QOS of its partition gives it no power."""
    if name not in facts.qos:
        return f"the QOS {name} is not shown"
    if prey := facts.preemption.prey(name):
        return f"the QOS {name} can preempt {', '.join(sorted(prey))}"
    is_within = facts.preemption.preempts_its_own(name)
    return f"the QOS {name} can preempt its own kind" if is_within else ""
