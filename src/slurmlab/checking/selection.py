"""Which scenario each check runs in, which checks run, and in what order."""

import random
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from slurmlab.checking import markers
from slurmlab.checking.fixtures import session_of
from slurmlab.checking.places import place_of, portable_of
from slurmlab.errors import InputError
from slurmlab.inputs.variables import Variables
from slurmlab.paths import ROOT
from slurmlab.scenarios import catalog
from slurmlab.scenarios.scenario import DESCRIPTION_FILE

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
    if markers.mistake_in(metafunc.definition):
        return
    patterns = markers.scenario_patterns(metafunc.definition)
    portable = portable_of(metafunc.definition)
    is_many = markers.are_several(patterns)
    if not is_many and not portable:
        return
    session = session_of(metafunc.config)
    places = session.places(portable) if portable else []
    in_labs = not portable or ("lab" in portable.on and not (places and session.kind == "site"))
    cases = []
    if is_many and in_labs:
        names = expand(patterns, session.variables)
        twins = {Path(place.scenario).name for place in places}
        cases = [pytest.param(it, None, id=it) for it in names if it not in twins]
    elif places and in_labs:
        cases = [pytest.param(patterns[0] if patterns else "plain", None, id=pytest.HIDDEN_PARAM)]
    cases += [pytest.param(it.scenario, it, id=it.name or pytest.HIDDEN_PARAM) for it in places]
    if cases:
        arguments = ["lab_scenario", "lab_place"]
        metafunc.fixturenames.extend(it for it in arguments if it not in metafunc.fixturenames)
        metafunc.parametrize(arguments, cases, indirect=True)


def expand(patterns: Sequence[str], variables: Variables) -> list[str]:
    """The names that a marker's globs match, among the shipped scenarios and the user's."""
    known = catalog.shipped() | catalog.select(variables.scenarios)
    names: list[str] = []
    for pattern in patterns:
        matches = [name for name in known if fnmatchcase(name, pattern)]
        # What matches nothing stays, to be found as a path or named as a mistake.
        names += matches or [pattern]
    return list(dict.fromkeys(names))


def reference_of(item: pytest.Item) -> str:
    """The scenario as the check names it."""
    callspec = getattr(item, "callspec", None)
    if callspec and "lab_scenario" in callspec.params:
        return str(callspec.params["lab_scenario"])
    return next(iter(markers.scenario_patterns(item)), "plain")


def name_of(item: pytest.Item) -> str:
    path = Path(reference_of(item))
    is_indirect = path.name in ("", "..", DESCRIPTION_FILE)
    folder = (item.path.parent / path).resolve() if is_indirect else path
    name = folder.parent.name if folder.name == DESCRIPTION_FILE else folder.name
    is_shipped = name != name.lower() and str(path).lower() in catalog.shipped()
    return name.lower() if is_shipped else name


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
        mistake = markers.mistake_in(item)
        portable = None if mistake else portable_of(item)
        if portable and "lab" not in portable.on and not place_of(item):
            if item.path.is_relative_to(ROOT / "verify"):
                continue
            item.add_marker(pytest.mark.skip(f"its marker keeps it to {portable.on!r}"))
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
