"""What the user named for a pytest run, and which checks answer for each entry."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

import pytest

from slurmlab.core.paths import ROOT
from slurmlab.pytest_plugin.markers import case_of
from slurmlab.pytest_plugin.rerun import shown_path
from slurmlab.pytest_plugin.scenario_names import name_of
from slurmlab.scenarios import catalog

# By the entry of a result's `asked`, a test of whether a check covers it.
Asked = dict[str, Callable[[pytest.Item], bool]]


def paths_in(config: pytest.Config) -> dict[str, tuple[Path, str]]:
    """Return each file or folder on pytest's command line, with what follows its `::`."""
    found = {}
    for argument in config.args:
        typed, colons, names = argument.partition("::")
        # pytest does not follow links either.
        path = Path(os.path.normpath(config.invocation_params.dir / typed))
        found[f"path {shown_path(path)}{colons}{names}"] = (path, names)
    return found


def paths(config: pytest.Config) -> Asked:
    def holds(path: Path, names: str) -> Callable[[pytest.Item], bool]:
        def test(item: pytest.Item) -> bool:
            own = item.nodeid.partition("::")[2]
            is_named = not names or own == names or own.startswith((f"{names}::", f"{names}["))
            return is_named and item.path.is_relative_to(path)

        return test

    return {entry: holds(*it) for entry, it in paths_in(config).items()}


def files(items: Iterable[pytest.Item]) -> Asked:
    """Return an entry for each file of the user's own checks, also inside a folder."""

    def is_in(path: Path) -> Callable[[pytest.Item], bool]:
        return lambda item: item.path == path

    own = dict.fromkeys(it.path for it in items if not it.path.is_relative_to(ROOT / "verify"))
    return {f"path {shown_path(it)}": is_in(it) for it in own}


def cases(entries: list[str]) -> Asked:
    def is_about(entry: str) -> Callable[[pytest.Item], bool]:
        return lambda item: entry in getattr(case_of(item), "covers", ())

    return {it: is_about(it) for it in entries}


def scenarios(references: list[str], items: Iterable[pytest.Item]) -> Asked:
    """Return the scenarios that need an outcome.

    A glob over the shipped scenarios needs one outcome. Any other scenario needs its own.
    """
    names = dict.fromkeys(map(name_of, items))
    for reference in references:
        matches = catalog.select([reference])
        if not matches.items() <= catalog.shipped().items() or not names.keys() & matches:
            names |= dict.fromkeys(matches)

    def is_in(name: str) -> Callable[[pytest.Item], bool]:
        return lambda item: name_of(item) == name

    return {f"scenario {name}": is_in(name) for name in names}
