"""Where each check runs on a site, or why it does not."""

import pytest

from slurmlab.checking.places import Place, Portable
from slurmlab.checking.selection import name_of
from slurmlab.paths import ROOT
from slurmlab.sites.inventory import Preemption, Site
from slurmlab.sites.jobs import Policy, Target

READINGS = "readings"
# The checks over these need a job of the target to run.
RUNS_JOBS = ("partitions", "jobs", "sweeps")
# Why a check is kept to labs, by a fixture that it uses.
NEVER_ON_A_SITE = {
    "faults": "it stops a daemon or a node, which is never done on a site",
    "prolog": "it makes a Prolog fail or block, which is never done on a site",
    "controller_prolog": "it makes a Prolog fail or block, which is never done on a site",
    "epilog": "it makes an Epilog fail or block, which is never done on a site",
    "admin": "it needs root",
    "hosts": "it needs root",
    "slurm_as": "it needs a second user",
    "controller_log": "it reads the controller's log, which needs root",
    "expect_lua_error": "it reads the daemons' logs, which needs root",
    "expected": "it asserts what a release does with the lab's own settings",
    "slurm_lab": "it needs a lab",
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
        case "reserved partitions":
            return [Place("", READINGS, skip="it is for a twin's partitions with ReqResv")]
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
    skip = "" if name in site.agreed else f"site_consent does not name the reservation {name}"
    return Place(name, name, skip=skip, subject=site.preemption)


def target_of(place: Place) -> Target | None:
    match place.subject:
        case Target() as target:
            return target
        case Policy(target=target) | Preemption(victim=target):
            return target
    return None


def forbidden_fixture(item: pytest.Item) -> str:
    used = getattr(item, "fixturenames", ())
    return next((reason for name, reason in NEVER_ON_A_SITE.items() if name in used), "")


def why_not_on_a_site(item: pytest.Item) -> str:
    if reason := forbidden_fixture(item):
        return reason
    if not item.path.is_relative_to(ROOT / "verify"):
        return "it runs on a site only with the marker `portable`, and with `site` in its `on`"
    if name_of(item) == "plain":
        return "it is about the lab's own hosts and commands"
    return "it needs settings of its own, and a site's configuration is never changed"
