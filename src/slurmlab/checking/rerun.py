"""A check's id, and the command that runs it alone."""

import json
import shlex
from pathlib import Path

import pytest

from slurmlab.checking.selection import name_of
from slurmlab.images.build import label_of
from slurmlab.images.sources import known_versions
from slurmlab.inputs.variables import DEFAULT_NODES, Variables
from slurmlab.paths import INSTALLED, ROOT
from slurmlab.scenarios import catalog
from slurmlab.scenarios.settings import Layer
from slurmlab.slurm.masking import Mask


def shown_path(path: Path) -> Path:
    """A shipped check counts from the product's root, and any other from the working folder."""
    base = ROOT if path.is_relative_to(ROOT / "verify") else Path.cwd()
    return path.relative_to(base) if path.is_relative_to(base) else path


def check_id(item: pytest.Item) -> str:
    """The same wherever pytest was started, and whatever it took for its root."""
    return f"{shown_path(item.path).as_posix()}::{item.nodeid.partition('::')[2]}"


def rerun_command(
    item: pytest.Item, variables: Variables, overlay: Layer, image: str, nodes: int
) -> str:
    target = check_id(item)
    if INSTALLED and item.path.is_relative_to(ROOT):
        target = f"{ROOT}/{target}"
    given = _same_cluster(variables, overlay, image, nodes)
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


def _same_cluster(
    variables: Variables, overlay: Layer, image: str, nodes: int
) -> dict[str, object]:
    """What gives this cluster again, also where it was up.yml that chose it."""
    given = dict(variables.given)
    given.pop("lab_keep", None)
    if variables.mounts:
        given["lab_mounts"] = list(map(str, variables.mounts))
    if overlay:
        given["lab_slurm_conf"] = Mask(overlay).data(overlay)
    if (label := label_of(image)) in known_versions()[:-1]:
        given.setdefault("lab_slurm", label)
    if nodes != DEFAULT_NODES:
        given.setdefault("lab_nodes", nodes)
    # Its results go elsewhere, so that this run's evidence stays.
    return given | {"lab_name": variables.name, "lab_report_dir": "reports/rerun"}
