"""Preemption on a real site: of the run's own job, on a reserved node that holds no other."""

from slurmlab.cluster.cases import PreemptionPair
from slurmlab.cluster.skips import NotApplicable
from slurmlab.core.errors import LabError
from slurmlab.jobs.facts import Facts
from slurmlab.sites.admission import Admission, refusing
from slurmlab.sites.inventory import Preemption
from slurmlab.slurm.preemption import Entrant

# Each node that is tried costs the controller a look at its whole queue.
MAX_NODES_TRIED = 5


def require_mode(facts: Facts, preemption: Preemption, mode: str) -> None:
    victim = preemption.victim
    if not facts.options("PreemptType"):
        raise AssertionError("site_preemption is given, but the site has no PreemptType")
    if facts.preemption.goes_by_qos and "qos" not in victim.options:
        raise LabError(f"preemption goes by QOS here, so the target {victim.name} needs a qos")
    fate = facts.preemption.fate(Entrant(victim.partition, str(victim.options.get("qos")).lower()))
    if fate == "OFF":
        raise AssertionError(f"jobs of {victim.name} can't be preempted: their PreemptMode is OFF")
    if fate != mode:
        raise NotApplicable(f"preemption here means {fate}, and this check is of {mode}")


def arrange(admission: Admission, preemption: Preemption) -> PreemptionPair:
    victim, preemptor, name = preemption.victim, preemption.preemptor, preemption.reservation
    obstacle = ""
    with refusing():
        facts, confinement = admission.facts, admission.confinement
        reservation = confinement.reservation(facts, name)
        shared = set(facts.nodes_of(victim.partition)) & set(facts.nodes_of(preemptor.partition))
        nodes = [facts.nodes[it] for it in reservation.nodes if it in shared]
        usable = [it for it in nodes if not it.is_out_of_service]
        usable.sort(key=lambda it: (it.is_powered_down, int(it.fields["CPUAlloc"])))
        for node in usable[:MAX_NODES_TRIED]:
            if not (obstacle := confinement.obstacle(facts, reservation, [node.name])):
                inside = {"reservation": name, "nodelist": node.name}
                return PreemptionPair(
                    node.name, victim.options | inside, preemptor.options | inside
                )
    raise LabError(
        f"no node reserved as {name} is in both partitions and holds no job"
        + (f": {obstacle}" if obstacle else "")
    )
