"""Which scenario each check runs in, which checks run, and in what order."""

import random
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from slurmlab.checking.fixtures import session_of
from slurmlab.checking.places import place_of, portable_of
from slurmlab.errors import InputError
from slurmlab.inputs.variables import Variables
from slurmlab.scenarios import catalog

# The shipped scenarios that wait longest for Slurm, in that order.
LONGEST = (
    "sched-time-limit",
    "fault-node",
    "preempt-controller-prolog",
    "preempt-prolog",
    "array-states",
    "preempt-grace",
    "preempt-exempt",
    "fault-accounting",
    "preempt-cancel",
    "array-purged",
    "requeue-exit",
)


def multiply(metafunc: pytest.Metafunc) -> None:
    """Makes a test for each scenario that a check names, and each place that it can go to."""
    marker = metafunc.definition.get_closest_marker("scenario")
    portable = portable_of(metafunc.definition)
    is_many = bool(marker and (len(marker.args) > 1 or "*" in "".join(map(str, marker.args))))
    if not is_many and not portable:
        return
    session = session_of(metafunc.config)
    places = session.places(portable) if portable else []
    in_labs = not portable or ("lab" in portable.on and not (places and session.kind == "site"))
    cases = []
    if marker and is_many and in_labs:
        names = expand(marker.args, session.variables)
        twins = {Path(place.scenario).name for place in places}
        cases = [pytest.param(it, None, id=it) for it in names if it not in twins]
    elif places and in_labs:
        cases = [pytest.param(marker.args[0] if marker else "plain", None, id=pytest.HIDDEN_PARAM)]
    cases += [pytest.param(it.scenario, it, id=it.name or pytest.HIDDEN_PARAM) for it in places]
    if cases:
        arguments = ["lab_scenario", "lab_place"]
        metafunc.fixturenames.extend(it for it in arguments if it not in metafunc.fixturenames)
        metafunc.parametrize(arguments, cases, indirect=True)


def expand(patterns: Sequence[str], variables: Variables) -> list[str]:
    """The names that a marker's globs match, among the shipped scenarios and the user's."""
    known = catalog.shipped() | catalog.select(variables.scenarios)
    names: list[str] = []
    for pattern in map(str, patterns):
        matches = [name for name in known if fnmatchcase(name, pattern)]
        # What matches nothing stays, to be found as a path or named as a mistake.
        names += matches or [pattern]
    return list(dict.fromkeys(names))


def reference_of(item: pytest.Item) -> str:
    """The scenario as the check names it."""
    callspec = getattr(item, "callspec", None)
    if callspec and (names := {"lab_scenario", "scenario"} & callspec.params.keys()):
        return str(callspec.params[min(names)])
    marker = item.get_closest_marker("scenario")
    return str(marker.args[0]) if marker else "plain"


def name_of(item: pytest.Item) -> str:
    return Path(reference_of(item)).name


def folder_of(item: pytest.Item, variables: Variables) -> Path:
    chosen = catalog.select(variables.scenarios)
    return chosen.get(name_of(item)) or catalog.find(reference_of(item), item.path.parent)


def arrange(config: pytest.Config, items: list[pytest.Item], variables: Variables) -> None:
    """Keeps the chosen scenarios' checks, grouped so that each scenario is applied once."""
    try:
        chosen = catalog.select(variables.scenarios)
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
    if seed := config.getoption("lab_shuffle"):
        random.Random(seed).shuffle(items)
    groups: dict[str, list[pytest.Item]] = {}
    left_out = []
    for item in items:
        portable = portable_of(item)
        if portable and "lab" not in portable.on and not place_of(item):
            continue
        if chosen and name_of(item) not in chosen:
            left_out.append(item)
        else:
            groups.setdefault(name_of(item), []).append(item)
    config.hook.pytest_deselected(items=left_out)
    order = list(groups)
    if not seed:
        # So that labs which share the scenarios end at about the same time.
        order.sort(key=lambda name: LONGEST.index(name) if name in LONGEST else len(LONGEST))
    items[:] = [item for name in order for item in groups[name]]
