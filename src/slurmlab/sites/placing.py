"""Where each check runs on a site, or why it does not, and what that comes to."""

import pytest

from slurmlab.checking.places import Place, Portable, place_of, portable_of
from slurmlab.checking.selection import name_of
from slurmlab.sites.inventory import Preemption, Site
from slurmlab.sites.jobs import Policy, Target
from slurmlab.sites.visit import Visit

READINGS = "readings"
# Why a check is kept to labs, by a fixture that it uses.
NEVER_ON_A_SITE = {
    "faults": "it stops a daemon or a node, which is never done on a site",
    "prolog": "it makes a Prolog fail or block, which is never done on a site",
    "controller_prolog": "it makes a Prolog fail or block, which is never done on a site",
    "epilog": "it makes an Epilog fail or block, which is never done on a site",
    "admin": "it needs root",
    "hosts": "it needs root",
    "slurm_as": "it needs a second user",
}


def places(site: Site, portable: Portable) -> list[Place]:
    targets = list(site.targets.values())
    if "site" not in portable.on:
        return []
    match portable.over:
        case "cluster":
            return [Place("", READINGS)]
        case "promises":
            return [Place(it.name, READINGS, subject=it) for it in site.expected.promises]
        case "policies":
            return [
                Place(it.name, it.target.name, it.options, subject=it)
                for it in site.policies.values()
            ]
        case "contests":
            return [_contest(site)]
        case "sweeps":
            targets = [it for it in targets if it.sweep]
            if not targets:
                return [Place("", READINGS, skip="no target has `sweep: true`")]
    found = [Place(it.name, it.name, it.options, subject=it) for it in targets]
    return found or [Place("", READINGS, skip="the inventory has no site_targets")]


def _contest(site: Site) -> Place:
    if not site.preemption:
        return Place("", READINGS, skip="the inventory has no site_preemption")
    name = site.preemption.reservation
    skip = "" if name in site.consent else f"site_consent does not name the reservation {name}"
    return Place(name, name, skip=skip, subject=site.preemption)


def target_of(place: Place) -> Target | None:
    match place.subject:
        case Target() as target:
            return target
        case Policy(target=target) | Preemption(victim=target):
            return target
    return None


def why_not_on_a_site(item: pytest.Item) -> str:
    used = getattr(item, "fixturenames", ())
    for fixture, reason in NEVER_ON_A_SITE.items():
        if fixture in used:
            return reason
    if name_of(item) == "plain":
        return "it is about the lab's own hosts and commands"
    return "it needs settings of its own, and a site's configuration is never changed"


def plan(visit: Visit, items: list[pytest.Item]) -> str:
    """An upper bound: each start is charged with a whole node for its whole time limit."""
    site, facts = visit.site, visit.facts
    lines = [f"Plan for {site.name}, as {visit.user}, on Slurm {visit.client_version}:"]
    all_jobs, all_hours = 0, 0.0
    for item in items:
        portable, place = portable_of(item), place_of(item)
        if (
            not portable
            or not place
            or place.skip
            or not (target := target_of(place))
            or not portable.jobs
        ):
            continue
        nodes = [it for it in facts.nodes_of(target.partition) if it in facts.nodes]
        cpus = [int(facts.nodes[it].fields["CPUTot"]) for it in nodes] or [0]
        jobs, charged = portable.jobs, portable.starts * max(cpus)
        if portable.over == "sweeps":
            jobs, charged = len(nodes), sum(cpus)
        seconds = target.seconds
        if isinstance(place.subject, Preemption):
            seconds = max(seconds, place.subject.preemptor.seconds)
        hours = charged * seconds / 3600
        all_jobs, all_hours = all_jobs + jobs, all_hours + hours
        lines.append(
            f"  {item.name}: {jobs} jobs in {target.partition}, up to {hours:.2f} CPU hours"
        )
    lines += [
        f"Targets: {', '.join(site.targets) or 'none, so the run only reads'}.",
        f"In all, at most {all_jobs} jobs and {all_hours:.2f} CPU hours.",
        f"Up to {site.jobs_at_once} jobs at once, {site.commands_per_minute} commands a minute.",
        "Nothing was submitted.",
    ]
    return "\n".join(lines)
