"""The fixtures that checks are written with. docs/checks.md describes them.

Imports wait until a fixture is used, since pytest loads this file in every project
that has slurmlab installed.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING

import pytest

from slurmlab.pytest_plugin.stash import CONTEXT

if TYPE_CHECKING:
    from slurmlab.cluster.cases import Case
    from slurmlab.cluster.protocol import CheckContext
    from slurmlab.jobs.client import Slurm
    from slurmlab.lab.context import LabContext
    from slurmlab.pytest_plugin.slurm_lab import SlurmLab
    from slurmlab.scenarios.scenario import Scenario


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    yield
    if CONTEXT in item.stash:
        item.stash[CONTEXT].confirm_pass()


@pytest.fixture
def lab_scenario(request: pytest.FixtureRequest) -> Scenario:
    from slurmlab.pytest_plugin.clusters import scenario_of

    return scenario_of(request)


@pytest.fixture
def lab_place(request: pytest.FixtureRequest) -> Case | None:
    """The partition, target, policy or promise that a portable check is run for."""
    return getattr(request, "param", None)


@pytest.fixture
def lab_bench(request: pytest.FixtureRequest) -> Iterator[CheckContext]:
    """A clean cluster in the check's scenario. The other fixtures are views of it."""
    from slurmlab.pytest_plugin.clusters import context_for

    with context_for(request) as context:
        request.node.stash[CONTEXT] = context
        yield context


@pytest.fixture
def slurm_lab(lab_bench: LabContext, monkeypatch: pytest.MonkeyPatch) -> SlurmLab:
    """A running cluster for a tool's own tests, with its commands first on PATH."""
    from slurmlab.pytest_plugin.slurm_lab import SlurmLab

    cluster = SlurmLab(lab_bench)
    # The forwarded commands may run as root.
    lab_bench.has_used_root = True
    monkeypatch.setenv("PATH", str(cluster.commands), prepend=os.pathsep)
    return cluster


@pytest.fixture
def slurm(lab_bench: CheckContext) -> Slurm:
    """Slurm as alice, an ordinary user, sees it from the login node."""
    return lab_bench.slurm("alice")


@pytest.fixture
def slurm_as(lab_bench: LabContext) -> Callable[[str], Slurm]:
    """The same for another user: `slurm_as("bob")`."""
    return lab_bench.slurm


@pytest.fixture
def expect_lua_error(lab_bench: LabContext) -> Callable[[str], None]:
    """Says that a Lua error with this text must be logged. Any other one fails the check."""
    return lab_bench.lua_errors.expect
