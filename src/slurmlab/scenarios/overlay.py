"""Reads lab_slurm_conf: a mapping, or a file in YAML or in slurm.conf's own syntax."""

import re
from pathlib import Path

from slurmlab.core import shapes, textyaml
from slurmlab.core.errors import InputError
from slurmlab.core.textfiles import read_bytes, typed_path, unix_text
from slurmlab.slurm.conffile import Reader, logical_lines
from slurmlab.slurm.settings import Layer, read_layer

CONF_LINE = re.compile(r"(?i)\w++\s*+=|include\s++[^\s:]")
# These begin lines that describe a cluster's nodes and partitions.
CLUSTER_LINES = ("downnodes", "frontendname", "nodename", "nodeset", "partitionname")


def read_overlay(value: object) -> Layer:
    shapes.require_small(value, "lab_slurm_conf")
    if not isinstance(value, str):
        return read_layer(value, "lab_slurm_conf")
    if value.lstrip().startswith("{"):
        return read_layer(textyaml.parse(value, "lab_slurm_conf"), "lab_slurm_conf")
    path = typed_path(value.strip()).absolute()
    settings = _read_conf(path) if _is_conf(path) else textyaml.load(path, decrypt=True)
    if not settings:
        raise InputError(f"lab_slurm_conf: {path} holds no setting")
    if isinstance(settings, dict) and "lab_slurm_conf" in settings:
        raise InputError(f"lab_slurm_conf: {path} is a file of variables. Give it as -e @{path}")
    return read_layer(settings, str(path))


def _is_conf(path: Path) -> bool:
    """Return whether a file is in slurm.conf's syntax, by its first line that is no comment."""
    lines = logical_lines(unix_text(read_bytes(path)).decode(errors="replace"))
    return bool(CONF_LINE.match(next(lines, (0, ""))[1]))


def _read_conf(path: Path) -> dict[str, str]:
    settings: dict[str, str] = {}
    seen: set[str] = set()
    for first, *rest in Reader(path).lines():
        if first.key.lower() in CLUSTER_LINES:
            raise InputError(
                f"{first.where}: lab_slurm_conf takes no {first.key} line. For a twin of a whole "
                "slurm.conf, give it as lab_site_conf. A scenario has nodes and partitions too."
            )
        if rest:
            raise InputError(f"{first.where}: Slurm takes nothing after {first.key} on its line")
        if first.key.lower() in seen:
            raise InputError(f"{first.where}: {first.key} is given twice")
        seen.add(first.key.lower())
        settings[first.key] = first.value
    shapes.require_small(settings, str(path))
    return settings
