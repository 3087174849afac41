"""The fixture `apply`: changes a lab's scenario in the middle of a check, under its live jobs."""

import json
import textwrap
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from slurmlab.core import shapes, textyaml
from slurmlab.core.channel import Event
from slurmlab.core.errors import InputError
from slurmlab.lab.apply import running_spec
from slurmlab.lab.cluster import Lab
from slurmlab.scenarios.scenario import DESCRIPTION_FILE, KEYS, read_scenario
from slurmlab.slurm.settings import Layer, merge, read_layer, replaced

# It runs apply.yml with these variables, and tells the listener of its events.
Play = Callable[[Mapping[str, object], Callable[[Event], None]], None]


def apply_edits(
    lab: Lab, play: Play, scratch: Path, files: Mapping[str, Any], keys: Mapping[str, Any]
) -> tuple[str, str]:
    """Return what the daemons had to do, and the words for it. The edited copy is in `scratch`."""
    if not files and not keys:
        raise InputError("apply needs something to change, such as slurm_conf= or files=")
    keys = shapes.record(keys, KEYS, "apply")
    spec = running_spec(lab)
    for name in files:
        if name in spec.role_files:
            raise InputError(f"apply: {name} comes from lab_roles, whose file would win")
    settings = read_layer(keys.pop("slurm_conf", None), "apply: slurm_conf")
    # A list adds to the value that is in force, and these outrank every other layer.
    changed = merge([dict(spec.conf.settings), settings])
    final: Layer = {key: changed.get(key) for key in settings}
    description = shapes.record(textyaml.load(spec.folder / DESCRIPTION_FILE), KEYS, spec.source)
    if "partitions" in keys and not description.get("partitions"):
        description["partitions"] = spec.conf.partitions
    description = _merged(description, keys)
    description["slurm_conf"] = replaced(description.get("slurm_conf") or {}, final)
    folder = scratch / spec.scenario
    folder.mkdir()
    (folder / DESCRIPTION_FILE).write_text(json.dumps(description), encoding="utf-8")
    for name, content in (read_scenario(spec.folder).files | dict(files)).items():
        if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
            raise InputError(f"apply: {name} is not a name inside the scenario's folder")
        if content is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(_bytes(content))
    events: list[Event] = []
    overlay = replaced(spec.overlay, final)
    play({"lab_scenario": str(folder), "lab_slurm_conf": overlay}, events.append)
    said = {it.kind: it.text for it in events}
    if "applied" not in said:
        raise InputError("apply changed nothing: the lab already had all of that")
    for sentence in running_spec(lab).without_effect:
        if any(f": {name} has no effect" in sentence for name in files):
            raise InputError(f"apply: {sentence}")
    return said["applied"], said["notice"]


def _merged(old: Any, new: Any) -> Any:
    """Merge mappings at every depth. None removes a key."""
    if not isinstance(old, Mapping) or not isinstance(new, Mapping):
        return new
    earlier = {key.lower(): it for key, it in old.items()}
    own = {key: _merged(earlier.get(key.lower()), it) for key, it in new.items() if it is not None}
    named = set(map(str.lower, new))
    # What was there keeps its place, since the order of users decides their uids.
    return {key: it for key, it in old.items() if key in own or key.lower() not in named} | own


def _bytes(content: str | bytes | Path) -> bytes:
    if isinstance(content, Path):
        return content.read_bytes()
    return content if isinstance(content, bytes) else textwrap.dedent(content).lstrip().encode()
