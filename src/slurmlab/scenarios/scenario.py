"""Reads a scenario's folder."""

import codecs
import os
from dataclasses import dataclass
from pathlib import Path

from slurmlab.core import shapes, textyaml
from slurmlab.core.errors import InputError
from slurmlab.core.textfiles import read_bytes, unix_text
from slurmlab.scenarios.accounting import Accounting, Entries, read_entries
from slurmlab.scenarios.scripts import refuse_unloaded
from slurmlab.slurm.settings import Layer, is_yes, read_layer

DESCRIPTION_FILE = "scenario.yml"
# Only the scenario of a twin has this file.
TWIN_RECORD = "twin.json"
KEYS = (
    "accounts",
    "description",
    "gpus",
    "named_nodes",
    "node",
    "nodes",
    "partitions",
    "plugins",
    "qos",
    "ready_job",
    "reservations",
    "slurm_conf",
    "users",
)
MAX_NODES = 256
MAX_FILES = 100
# These settings are repeated for every node.
MAX_NODE_CHARACTERS = 10_000
# Slurm sets CUDA_VISIBLE_DEVICES only for character devices. Every container has these.
GPU_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random")


@dataclass(frozen=True)
class Scenario:
    folder: Path
    description: str
    nodes: int
    node: Layer
    named_nodes: dict[str, Layer]
    gpus: int
    slurm_conf: Layer
    partitions: dict[str, Layer]
    accounting: Accounting
    reservations: Entries
    plugins: list[str]
    ready_job: list[str]
    files: dict[str, bytes]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def source(self) -> Path:
        return self.folder / DESCRIPTION_FILE

    @property
    def job_options(self) -> list[str]:
        """What a plain job needs here: `ready_job`, and a partition if none is the default."""
        names = [name for name in self.partitions if name.upper() != "DEFAULT"]
        has_default = any(is_yes(it.get("Default")) for it in self.partitions.values())
        partition = [f"--partition={names[0]}"] if names and not has_default else []
        return [*partition, *self.ready_job]


def read_scenario(folder: Path) -> Scenario:
    scenario = make_scenario(folder, textyaml.load(folder / DESCRIPTION_FILE), _read_files(folder))
    refuse_unloaded(scenario.source, scenario.files, scenario.slurm_conf)
    return scenario


def make_scenario(folder: Path, description: object, files: dict[str, bytes]) -> Scenario:
    source = folder / DESCRIPTION_FILE
    fields = shapes.record(description, KEYS, str(source))

    def at(key: str) -> str:
        return f"{source}: {key}"

    def layers(key: str) -> dict[str, Layer]:
        return {
            shapes.name(name, at(key)): read_layer(settings, at(f"{key}: {name}"))
            for name, settings in shapes.mapping(fields.get(key), at(key)).items()
        }

    named_nodes, node = layers("named_nodes"), read_layer(fields.get("node"), at("node"))
    if len(named_nodes) > MAX_NODES:
        raise InputError(f"{at('named_nodes')}: more than the limit of {MAX_NODES}")
    if len(str(node)) > MAX_NODE_CHARACTERS:
        raise InputError(f"{at('node')}: more than the limit of {MAX_NODE_CHARACTERS} characters")

    return Scenario(
        folder=folder,
        description=shapes.text(fields.get("description") or "", at("description")),
        nodes=shapes.count(fields.get("nodes") or 1, 1, MAX_NODES, at("nodes")),
        node=node,
        gpus=shapes.count(fields.get("gpus") or 0, 0, len(GPU_DEVICES), at("gpus")),
        slurm_conf=read_layer(fields.get("slurm_conf"), at("slurm_conf")),
        named_nodes=named_nodes,
        partitions=layers("partitions"),
        accounting=Accounting.read(fields, str(source)),
        reservations=read_entries(fields.get("reservations"), at("reservations")),
        plugins=[name.lower() for name in shapes.texts(fields.get("plugins"), at("plugins"))],
        ready_job=shapes.job_options(fields.get("ready_job"), at("ready_job")),
        files=files,
    )


def _read_files(folder: Path) -> dict[str, bytes]:
    """Read every file that is not hidden, in subfolders too, by its path in the folder."""
    files: dict[str, bytes] = {}
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__")))
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if len(files) >= MAX_FILES:
                raise InputError(f"{folder}: more than the limit of {MAX_FILES} files")
            if not path.exists():
                raise InputError(f"{path}: a link to {path.readlink()}, which does not exist")
            if path != folder / DESCRIPTION_FILE and path.is_file():
                files[path.relative_to(folder).as_posix()] = _content(path)
    return files


def _content(path: Path) -> bytes:
    content = read_bytes(path)
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"{path}: saved as UTF-16. Save it as UTF-8.")
    return content if b"\0" in content else unix_text(content)
