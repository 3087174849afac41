"""Which scenario each check runs in, which checks run, and in what order."""

import random
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import get_args

import pytest

from slurmlab.cluster.cases import Over, Portable
from slurmlab.cluster.protocol import Capability
from slurmlab.cluster.variables import Variables
from slurmlab.core.errors import InputError
from slurmlab.core.paths import ROOT
from slurmlab.pytest_plugin import markers
from slurmlab.pytest_plugin.clusters import cluster_of
from slurmlab.pytest_plugin.markers import case_of, portable_of
from slurmlab.pytest_plugin.scenario_names import name_of
from slurmlab.pytest_plugin.settings import variables_of
from slurmlab.scenarios import catalog

NO_SUCH_STAGE = "it is for a stage of playbooks/upgrade.yml that this run does not have"
# The shipped scenarios whose checks take longest, in that order.
LONGEST = (
    "array-states",
    "fault-node",
    "requeue-exit",
    "preempt-cancel",
    "preempt-grace",
    "plain",
    "requeue-prolog",
    "preempt-requeue",
    "sched-limits",
    "preempt-prolog",
    "preempt-controller-prolog",
    "array-preempt",
    "sched-dependency",
    "lua-submit",
    "sched-backfill",
    "sched-builtin",
    "fault-controller",
)


def multiply(metafunc: pytest.Metafunc) -> None:
    """Make a test for each scenario that a check names, and for each case that it is run for."""
    if markers.mistake_in(metafunc.definition):
        return
    patterns = markers.scenario_patterns(metafunc.definition)
    portable = portable_of(metafunc.definition)
    is_many = markers.are_several(patterns)
    if not is_many and not portable:
        return
    cluster = cluster_of(metafunc.config)
    cases = cluster.cases(portable) if portable else []
    only_cases = bool(cases and cluster.lacks(Capability.SCENARIOS))
    in_labs = not portable or ("lab" in portable.on and not only_cases)
    tests = []
    if is_many and in_labs:
        names = expand(patterns, variables_of(metafunc.config))
        twins = {Path(case.scenario).name for case in cases}
        tests = [pytest.param(it, None, id=it) for it in names if it not in twins]
    elif cases and in_labs:
        tests = [pytest.param(patterns[0] if patterns else "plain", None, id=pytest.HIDDEN_PARAM)]
    tests += [pytest.param(it.scenario, it, id=it.name or pytest.HIDDEN_PARAM) for it in cases]
    _parametrize(metafunc, tests)


def multiply_by_stages(metafunc: pytest.Metafunc) -> None:
    """Make a test for each stage of an upgrade, unless the check needs another scenario."""
    check, scenario = metafunc.definition, Path(variables_of(metafunc.config).scenario).name
    if markers.mistake_in(check):
        return
    patterns = markers.scenario_patterns(check) or ["*"]
    portable = portable_of(check) or Portable()
    fits = any(fnmatchcase(scenario, Path(it).name) for it in patterns)
    if fits and {"lab", "upgrade"} & {
        *([portable.on] if isinstance(portable.on, str) else portable.on)
    }:
        cases = cluster_of(metafunc.config).cases(portable)
        _parametrize(metafunc, [pytest.param(it.scenario, it, id=it.name) for it in cases])


def _parametrize(metafunc: pytest.Metafunc, tests: Sequence[object]) -> None:
    if tests:
        arguments = ["lab_scenario", "lab_place"]
        metafunc.fixturenames.extend(it for it in arguments if it not in metafunc.fixturenames)
        metafunc.parametrize(arguments, tests, indirect=True)


def expand(patterns: Sequence[str], variables: Variables) -> list[str]:
    """Return the shipped scenarios, and the user's, that a marker's globs match."""
    known = catalog.shipped() | catalog.select(variables.scenarios)
    names: list[str] = []
    for pattern in patterns:
        matches = [name for name in known if fnmatchcase(name, pattern)]
        # What matches nothing stays, to be found as a path or named as a mistake.
        names += matches or [pattern]
    return list(dict.fromkeys(names))


class Selection:
    """A pytest plugin that puts a run's checks in order, and gives each one a cluster."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        arrange(self._config, items, variables_of(self._config))
        if cluster_of(self._config).lacks(Capability.SCENARIOS):
            items.sort(key=_turn)
        for item in items:
            fixtures = getattr(item, "fixturenames", [])
            if "lab_bench" not in fixtures:
                fixtures.insert(0, "lab_bench")


def _turn(item: pytest.Item) -> tuple[int, int]:
    """Return a check's turn. On a site, readings come first, and the boldest checks last."""
    if not (case := case_of(item)):
        return -1, -1
    portable = None if case.turn else portable_of(item)
    return case.turn, get_args(Over).index(portable.over) if portable else 0


def arrange(config: pytest.Config, items: list[pytest.Item], variables: Variables) -> None:
    """Keep the chosen scenarios' checks, grouped so that each scenario is applied once."""
    try:
        chosen = catalog.select(variables.scenarios)
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
    if seed := config.getoption("lab_shuffle"):
        random.Random(seed).shuffle(items)
    groups: dict[str, list[pytest.Item]] = {}
    left_out = []
    for item in items:
        mistake = markers.mistake_in(item)
        portable = None if mistake else portable_of(item)
        if portable and "lab" not in portable.on and not case_of(item):
            if item.path.is_relative_to(ROOT / "verify"):
                continue
            why = f"its marker keeps it to {portable.on!r}"
            item.add_marker(pytest.mark.skip(NO_SUCH_STAGE if portable.on == ("upgrade",) else why))
        if chosen and name_of(item) not in chosen and not mistake:
            left_out.append(item)
        else:
            groups.setdefault(name_of(item), []).append(item)
    config.hook.pytest_deselected(items=left_out)
    order = list(groups)
    if not seed:
        # So that labs which share the scenarios end at about the same time.
        order.sort(key=lambda name: LONGEST.index(name) if name in LONGEST else len(LONGEST))
    items[:] = [item for name in order for item in groups[name]]
