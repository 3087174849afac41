"""The fixtures whose names, such as `hosts` and `admin`, any project may have a use for.

They give way to another plugin's of the same name, and answer only in a test that uses the lab.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import pytest

from slurmlab.pytest_plugin.stash import CHECKS_PLUGIN

if TYPE_CHECKING:
    from slurmlab.cluster.cases import PreemptionPair
    from slurmlab.cluster.clock import ClusterClock
    from slurmlab.cluster.expectations import Expectations
    from slurmlab.jobs.client import Slurm
    from slurmlab.jobs.gates import Gate
    from slurmlab.lab.context import LabContext
    from slurmlab.lab.faults import Faults
    from slurmlab.lab.hooks import Hook
    from slurmlab.lab.hosts import Hosts
    from slurmlab.lab.logs import ControllerLog
    from slurmlab.scenarios.scenario import Scenario
    from slurmlab.upgrades.context import StageContext
    from slurmlab.upgrades.rehearsal import Rehearsal


@pytest.hookimpl(trylast=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    are_checks = session.config.pluginmanager.has_plugin(CHECKS_PLUGIN)
    for function in FIXTURES:
        name = function.__name__
        others = session._fixturemanager.getfixturedefs(name, session) or ()
        # A project's own clock, such as a fake one, has nothing to do with the lab's.
        is_in_conftest = any("conftest" in it.func.__module__ for it in others)
        is_the_projects = name in ("apply", "clock", "upgrade") and is_in_conftest
        if (are_checks and not is_the_projects) or not others:
            pytest.register_fixture(name=name, func=function, node=session)


@pytest.fixture
def lab_test(request: pytest.FixtureRequest) -> None:
    """Keeps a test that only lacks a fixture of its own from starting or switching a lab."""
    is_marked = any(map(request.node.get_closest_marker, ("scenario", "portable", "stage")))
    if not is_marked and "lab_bench" not in request.fixturenames:
        ours = [it.__name__ for it in FIXTURES if it.__name__ in request.fixturenames]
        request.raiseerror(
            f"fixture {ours[0]!r} not found. For slurmlab's, "
            'mark the test with @pytest.mark.scenario("plain").'
        )


@pytest.fixture
def lab_check(lab_test: None, request: pytest.FixtureRequest) -> LabContext:
    """`lab_bench`, once it is known that the test is meant for the lab."""
    context: LabContext = request.getfixturevalue("lab_bench")
    return context


def scenario(lab_test: None, request: pytest.FixtureRequest) -> Scenario:
    """The scenario that this check runs in."""
    found: Scenario = request.getfixturevalue("lab_scenario")
    return found


def contest(lab_check: LabContext) -> PreemptionPair:
    """A node, and the options of two jobs of which the second may preempt the first there."""
    return lab_check.contest


def admin(lab_check: LabContext) -> Slurm:
    """Slurm as root sees it from the login node."""
    return lab_check.slurm("root")


def clock(lab_check: LabContext) -> ClusterClock:
    """The cluster's time: `clock.now()`, and `clock.advance(hours=49)`."""
    return lab_check.clock


def gate(lab_check: LabContext) -> Gate:
    """Holds a script that runs `gate.wait` until `gate.open()`."""
    return lab_check.gate()


def new_gate(lab_check: LabContext) -> Callable[[], Gate]:
    """Makes further gates."""
    return lab_check.gate


def prolog(lab_check: LabContext) -> Hook:
    """Makes the nodes' Prolog fail or block."""
    return lab_check.hook("Prolog")


def epilog(lab_check: LabContext) -> Hook:
    """Makes the nodes' Epilog fail or block."""
    return lab_check.hook("Epilog")


def controller_prolog(lab_check: LabContext) -> Hook:
    """Makes PrologSlurmctld fail or block."""
    return lab_check.hook("PrologSlurmctld")


def faults(lab_check: LabContext) -> Faults:
    """Kills a node, cuts it off, stops a daemon or holds accounting back, and heals it all."""
    return lab_check.faults()


def apply(lab_check: LabContext) -> Callable[..., str]:
    """Changes the scenario under live jobs: `apply(slurm_conf={...}, files={...})`."""
    return lab_check.apply


def controller_log(lab_check: LabContext) -> ControllerLog:
    """What slurmctld has logged since the check began, or since `mark()`."""
    from slurmlab.lab.logs import ControllerLog

    return ControllerLog(lab_check.lab.shell("ctl"))


def observe(lab_check: LabContext) -> Callable[[str, object], None]:
    """Records a fact by name, for comparing runs. Jobs' ends are recorded without asking."""
    return lab_check.observe


def hosts(lab_check: LabContext) -> Hosts:
    """The containers as testinfra hosts, by name."""
    from slurmlab.lab.hosts import Hosts

    return Hosts(lab_check.lab, partial(lab_check.overhear, "root"))


def expected(lab_check: LabContext) -> Expectations:
    """What this release should do, from verify/expectations.yml."""
    return lab_check.expected


def upgrade(lab_check: StageContext) -> Rehearsal:
    """The upgrade that is under way: its stage, and the jobs that it carries through."""
    return lab_check.upgrade


FIXTURES: tuple[Callable[..., object], ...] = (
    *(admin, apply, clock, contest, controller_log, controller_prolog, epilog, expected, faults),
    *(gate, hosts, new_gate, observe, prolog, scenario, upgrade),
)
