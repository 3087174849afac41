"""A check's id, and the command that runs it alone."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path

import pytest

from slurmlab.cluster.variables import Variables
from slurmlab.core.paths import INSTALLED, ROOT
from slurmlab.pytest_plugin.scenario_names import name_of
from slurmlab.scenarios import catalog


def shown_path(path: Path) -> Path:
    """Return a shipped check's path from the product's root, and another's from here."""
    base = ROOT if path.is_relative_to(ROOT / "verify") else Path.cwd()
    return path.relative_to(base) if path.is_relative_to(base) else path


def check_id(item: pytest.Item) -> str:
    """Return an id that is the same wherever pytest was started, and whatever its root is."""
    return f"{shown_path(item.path).as_posix()}::{item.nodeid.partition('::')[2]}"


def rerun_command(
    item: pytest.Item, variables: Variables, of_the_cluster: Mapping[str, object]
) -> str:
    target = check_id(item)
    if INSTALLED and item.path.is_relative_to(ROOT):
        target = f"{ROOT}/{target}"
    # Its results go elsewhere, so that this run's evidence stays.
    given = {**of_the_cluster, "lab_report_dir": "reports/rerun"}
    # Any other scenario would give no outcome, and the run would be refused for that.
    given.pop("lab_scenarios", None)
    folder = catalog.select(variables.scenarios).get(name_of(item))
    if folder and folder not in catalog.shipped().values():
        given["lab_scenarios"] = [str(folder)]
    options = [f"--{name.replace('_', '-')}={_spelt(value)}" for name, value in given.items()]
    return shlex.join(["pytest", target, *options])


def _spelt(value: object) -> str:
    if isinstance(value, list) and not any("," in it for it in value):
        return ",".join(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else str(value)
