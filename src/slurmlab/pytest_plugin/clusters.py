"""Chooses the cluster of a pytest run, and asks it for each check's context."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from slurmlab.cluster.protocol import Capability, CheckContext, CheckRequest, Cluster
from slurmlab.cluster.variables import Variables
from slurmlab.core import channel
from slurmlab.core.errors import InputError
from slurmlab.lab.session import LabCluster
from slurmlab.pytest_plugin import markers
from slurmlab.pytest_plugin.scenario_names import folder_of
from slurmlab.pytest_plugin.settings import variables_of
from slurmlab.pytest_plugin.stash import CLUSTER
from slurmlab.scenarios import catalog
from slurmlab.scenarios.scenario import Scenario, read_scenario
from slurmlab.sites.session import SiteCluster
from slurmlab.twins.placing import TwinCases
from slurmlab.twins.record import twins_among
from slurmlab.upgrades.session import UpgradeCluster

# What each fixture needs beyond an ordinary user's Slurm. The first lack gives a skip's reason.
NEEDS = {
    "faults": Capability.FAULTS,
    "apply": Capability.CHANGES,
    **dict.fromkeys(("prolog", "controller_prolog", "epilog"), Capability.HOOKS),
    **dict.fromkeys(("admin", "hosts", "slurm_lab"), Capability.ROOT),
    "slurm_as": Capability.OTHER_USERS,
    **dict.fromkeys(("controller_log", "expect_lua_error"), Capability.LOGS),
    "expected": Capability.SCENARIOS,
    "upgrade": Capability.UPGRADE,
}


def cluster_of(config: pytest.Config) -> Cluster:
    if CLUSTER not in config.stash:
        if site := channel.request().get("site"):
            config.stash[CLUSTER] = SiteCluster(site)
        elif plan := channel.request().get("upgrade"):
            config.stash[CLUSTER] = UpgradeCluster(variables_of(config), plan)
        else:
            config.stash[CLUSTER] = _lab(variables_of(config))
        _show_waits(config)
        config.add_cleanup(config.stash[CLUSTER].close)
    return config.stash[CLUSTER]


def _show_waits(config: pytest.Config) -> None:
    """Tell a user who runs pytest of builds and long waits. A playbook does that by itself."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    capture = config.pluginmanager.get_plugin("capturemanager")
    if channel.is_open() or not reporter or not capture:
        return
    stack = contextlib.ExitStack()
    with capture.global_and_fixture_disabled():
        # This copy still leads to the terminal while a test's output is captured.
        terminal = stack.enter_context(os.fdopen(os.dup(1), "w", buffering=1))
    told: set[str] = set()

    def show(event: channel.Event) -> None:
        if event.kind == "wait" or event.text not in told:
            told.add(event.text)
            print(f"\nslurmlab: {event.text}", file=terminal)

    stack.enter_context(channel.showing(show))
    config.add_cleanup(stack.close)


def _lab(variables: Variables) -> Cluster:
    try:
        twins = twins_among(catalog.select(variables.scenarios).values(), variables.slurm_conf)
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
    return LabCluster(variables, [TwinCases(it) for it in twins])


@contextlib.contextmanager
def context_for(request: pytest.FixtureRequest) -> Iterator[CheckContext]:
    cluster, item = cluster_of(request.config), request.node
    if mistake := markers.mistake_in(item):
        raise InputError(mistake)
    case = markers.case_of(item)
    needs = [it for name, it in NEEDS.items() if name in request.fixturenames]
    # A check that is run for no case of this cluster runs in a scenario of its own.
    for reason in [
        *map(cluster.lacks, needs),
        case.skip if case else cluster.lacks(Capability.SCENARIOS),
    ]:
        if reason:
            pytest.skip(reason)
    asked = CheckRequest(
        lambda: folder_of(item, variables_of(request.config)),
        markers.portable_of(item),
        case,
        lambda: _mounts(request),
        "slurm_lab" in request.fixturenames,
    )
    with cluster.context(asked) as context:
        yield context


def scenario_of(request: pytest.FixtureRequest) -> Scenario:
    if cluster_of(request.config).lacks(Capability.SCENARIOS):
        return read_scenario(catalog.find(variables_of(request.config).scenario))
    return read_scenario(folder_of(request.node, variables_of(request.config)))


def _mounts(request: pytest.FixtureRequest) -> list[Path]:
    """Return the folders that a tool's tests need in the lab.

    That is the root of every tmp_path, so that it also serves later runs on a lab that is kept.
    """
    if not any("slurm_lab" in getattr(it, "fixturenames", ()) for it in request.session.items):
        return []
    base: Path = request.getfixturevalue("tmp_path_factory").getbasetemp()
    return [next((it for it in base.parents if it.name.startswith("pytest-of-")), base)]
