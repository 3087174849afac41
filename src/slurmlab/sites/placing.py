"""The cases that each check is run for on a site, and what the user named that they answer for."""

from slurmlab.cluster.cases import Case, Portable
from slurmlab.sites.inventory import Preemption, Site
from slurmlab.sites.jobs import Policy, Target

READINGS = "readings"
# The checks over these need a job of the target to run.
RUNS_JOBS = ("partitions", "jobs", "sweeps")


def asked(site: Site) -> list[str]:
    kinds = [Portable("promises"), Portable("targets"), Portable("policies"), Portable("versions")]
    return [entry for portable in kinds for case in cases(site, portable) for entry in case.covers]


def cases(site: Site, portable: Portable) -> list[Case]:
    targets = list(site.targets.values())
    if "site" not in portable.on:
        return []
    match portable.over:
        case "cluster":
            return [Case("", READINGS)]
        case "versions":
            return [Case("", READINGS, covers=("promise slurm",) * bool(site.expected.versions))]
        case "promises":
            return [
                Case(it.name, READINGS, subject=it, covers=(f"promise {it.name}",))
                for it in site.expected.promises
            ]
        case "policies":
            return [
                Case(name, it.target.name, it.options, subject=it, covers=(f"policy {name}",))
                for name, it in site.policies.items()
            ]
        case "reserved partitions":
            return [Case("", READINGS, skip="it is for a twin's partitions with ReqResv")]
        case "contests":
            return [_contest(site)]
        case "sweeps":
            targets = [it for it in targets if it.sweep]
            if not targets:
                return [Case("", READINGS, skip="no target has `sweep: true`")]
    found = [
        Case(it.name, it.name, it.options, subject=it, covers=(f"target {it.name}",))
        for it in targets
    ]
    return found or [Case("", READINGS, skip="the inventory has no site_targets")]


def _contest(site: Site) -> Case:
    if not site.preemption:
        return Case("", READINGS, skip="the inventory has no site_preemption")
    name = site.preemption.reservation
    skip = "" if name in site.agreed else f"site_consent does not name the reservation {name}"
    return Case(name, name, skip=skip, subject=site.preemption)


def target_of(case: Case) -> Target | None:
    match case.subject:
        case Target() as target:
            return target
        case Policy(target=target) | Preemption(victim=target):
            return target
    return None
