"""Which scenario each check runs in, which checks run, and in what order."""

import random
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from slurmlab.errors import InputError
from slurmlab.inputs.variables import Variables
from slurmlab.scenarios import catalog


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
    if callspec and "scenario" in callspec.params:
        return str(callspec.params["scenario"])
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
        if chosen and name_of(item) not in chosen:
            left_out.append(item)
        else:
            groups.setdefault(name_of(item), []).append(item)
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for group in groups.values() for item in group]
