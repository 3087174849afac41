"""Which scenario a check names."""

from pathlib import Path

import pytest

from slurmlab.cluster.variables import Variables
from slurmlab.pytest_plugin import markers
from slurmlab.scenarios import catalog
from slurmlab.scenarios.scenario import DESCRIPTION_FILE


def reference_of(item: pytest.Item) -> str:
    """Return the name or path by which the check asks for its scenario."""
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
