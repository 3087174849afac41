"""Preemption on a real site: of the run's own job, on a reserved node that holds no other."""

import pytest

from slurmlab.checking.places import Contest
from slurmlab.errors import LabError
from slurmlab.sites import preempting
from slurmlab.sites.inventory import Preemption
from slurmlab.sites.visit import Visit
from slurmlab.slurm.ranges import fold
from slurmlab.slurm.records import JobRecord, NodeRecord


def arrange(visit: Visit, preemption: Preemption, mode: str) -> Contest:
    facts, victim, preemptor = visit.facts, preemption.victim, preemption.preemptor
    if not facts.options("PreemptType"):
        raise AssertionError("site_preemption is given, but the site has no PreemptType")
    if facts.options("PreemptType") == {"qos"} and "qos" not in victim.options:
        raise LabError(f"preemption goes by QOS here, so the target {victim.name} needs a qos")
    fate = preempting.fate_of(facts, victim.partition, str(victim.options.get("qos")))
    if fate == "OFF":
        raise AssertionError(f"jobs of {victim.name} can't be preempted: their PreemptMode is OFF")
    if fate != mode:
        pytest.skip(f"preemption here means {fate}, and this check is of {mode}")
    if facts.hides("job") and "gang" in facts.options("PreemptMode"):
        raise LabError("PrivateData hides whether a suspended job is on the reserved nodes")
    shared = set(facts.nodes_of(victim.partition)) & set(facts.nodes_of(preemptor.partition))
    reserved = [it for it in visit.reserved_nodes(preemption.reservation) if it in shared]
    shown = visit.commands.must("scontrol", "show", "node", fold(reserved)) if reserved else ""
    for node in NodeRecord.parse_all(shown):
        if node.flags - {"MAINTENANCE", "MAINT"} <= {"IDLE", "RESERVED"} and not visit.jobs_on(
            node.name
        ):
            inside = {"reservation": preemption.reservation, "nodelist": node.name}
            return Contest(node.name, victim.options | inside, preemptor.options | inside)
    raise LabError(
        f"no node reserved as {preemption.reservation} is in both partitions and holds no job"
    )


def permit(visit: Visit, contest: Contest, own_jobs: list[int], held: JobRecord) -> None:
    place = (held.fields.get("Reservation"), held.fields["ReqNodeList"], held.fields["NumNodes"])
    if place[:2] != (contest.victim["reservation"], contest.node) or place[2] not in ("1", "1-1"):
        raise LabError(
            "the site's rules moved the job off its reserved node, so it was not released"
        )
    if visit.jobs_on(contest.node) - set(own_jobs):
        raise LabError(f"another job has come to {contest.node}, so nothing is preempted there")
