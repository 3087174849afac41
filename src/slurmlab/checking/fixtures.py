"""The fixtures that checks are written with. docs/checks.md describes them.

Imports wait until a fixture is used, since pytest loads this file in every project
that has slurmlab installed.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from slurmlab.checking.bench import Bench
    from slurmlab.checking.cluster import SlurmLab
    from slurmlab.checking.places import Place
    from slurmlab.checking.session import LabSession
    from slurmlab.scenarios.scenario import Scenario
    from slurmlab.sites.bench import SiteBench
    from slurmlab.sites.session import SiteSession
    from slurmlab.slurm.client import Slurm

SESSION: pytest.StashKey[LabSession | SiteSession] = pytest.StashKey()
BENCH: pytest.StashKey[Bench | SiteBench] = pytest.StashKey()


def session_of(config: pytest.Config) -> LabSession | SiteSession:
    from slurmlab.checking.plugin import variables_of
    from slurmlab.checking.session import LabSession
    from slurmlab.sites.inventory import SITE_VARIABLE
    from slurmlab.sites.session import SiteSession

    if SESSION not in config.stash:
        kind = SiteSession if SITE_VARIABLE in os.environ else LabSession
        config.stash[SESSION] = kind(variables_of(config))
        config.add_cleanup(config.stash[SESSION].close)
    return config.stash[SESSION]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    yield
    if BENCH in item.stash:
        item.stash[BENCH].confirm_pass()


@pytest.fixture
def lab_scenario(request: pytest.FixtureRequest) -> Scenario:
    from slurmlab.checking.selection import folder_of
    from slurmlab.scenarios import catalog
    from slurmlab.scenarios.scenario import read_scenario

    session = session_of(request.config)
    is_site = session.kind == "site"
    return read_scenario(
        catalog.find("plain") if is_site else folder_of(request.node, session.variables)
    )


@pytest.fixture
def lab_place(request: pytest.FixtureRequest) -> Place | None:
    """The partition, target, policy or promise that a portable check is run for."""
    return getattr(request, "param", None)


@pytest.fixture
def lab_bench(request: pytest.FixtureRequest) -> Iterator[Bench | SiteBench]:
    """A clean cluster in the check's scenario. The other fixtures are views of it."""
    with session_of(request.config).bench(request) as bench:
        request.node.stash[BENCH] = bench
        yield bench


@pytest.fixture
def slurm_lab(lab_bench: Bench, monkeypatch: pytest.MonkeyPatch) -> SlurmLab:
    """A running cluster for a tool's own tests, with its commands first on PATH."""
    from slurmlab.checking.cluster import SlurmLab

    cluster = SlurmLab(lab_bench)
    # The forwarded commands may run as root.
    lab_bench.has_used_root = True
    monkeypatch.setenv("PATH", str(cluster.commands), prepend=os.pathsep)
    return cluster


@pytest.fixture
def slurm(lab_bench: Bench) -> Slurm:
    """Slurm as alice, an ordinary user, sees it from the login node."""
    return lab_bench.slurm("alice")


@pytest.fixture
def slurm_as(lab_bench: Bench) -> Callable[[str], Slurm]:
    """The same for another user: `slurm_as("bob")`."""
    return lab_bench.slurm


@pytest.fixture
def expect_lua_error(lab_bench: Bench) -> Callable[[str], None]:
    """Says that a Lua error with this text must be logged. Any other one fails the check."""
    return lab_bench.lua_errors.expect
