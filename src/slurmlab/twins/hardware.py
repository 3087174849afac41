"""gres.conf and topology.conf, for the nodes that a twin keeps."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from slurmlab.core.errors import InputError
from slurmlab.core.shapes import options_of
from slurmlab.slurm.conffile import Reader, Setting
from slurmlab.slurm.ranges import expand
from slurmlab.twins.record import Record
from slurmlab.twins.siteconf import Settings, by_key, names_in, read_topology, value_in

MAX_DEVICES = 256
# A name, a type, and a count.
Resource = tuple[str, str, str]


def gres_conf(folder: Path, nodes: dict[str, Settings], record: Record) -> str:
    path = folder / "gres.conf"
    lines = [by_key(line) for line in Reader(path).lines()] if path.is_file() else []
    on_node: dict[str, list[Resource]] = {name: [] for name in nodes}
    for line in (it for it in lines if "name" in it):
        for node in nodes.keys() & names_in(line["nodename"]) if "nodename" in line else nodes:
            on_node[node].append((line["name"].value, value_in(line, "Type"), _count(line)))
    text = "".join(
        f"NodeName={node} {words}\n"
        for node, settings in nodes.items()
        if "gres" in settings
        for words in _lines_for(settings["gres"], on_node[node])
    )
    if text or lines:
        reason = "names, types and counts are kept. /dev/null stands in for devices, on no cores"
        record.note("gres.conf", "", "replaced", reason)
    return text


def _count(line: Settings) -> str:
    files = line.get("file")
    if "count" in line or not files:
        return value_in(line, "Count") or "1"
    return str(len(expand(re.sub(r"[^\w,\[\]-]", "_", files.value))))


def _lines_for(gres: Setting, described: list[Resource]) -> Iterator[str]:
    declared = list(map(_resource, options_of(gres.value)))
    devices = itertools.count()
    for name in dict.fromkeys(it[0] for it in declared):
        own = [it for it in declared if it[0] == name]
        typed = [it for it in described if it[0] == name and it[1]]
        # gres.conf may give the types that slurm.conf leaves out.
        if not any(it[1] for it in own) and typed and _total(typed) == _total(own):
            own = typed
        for _, kind, count in own:
            words = f"Name={name}" + (
                f" Type={kind}" if kind and name not in ("mps", "shard") else ""
            )
            if name != "gpu":
                yield f"{words} Count={count}" + (
                    "" if name in ("mps", "shard") else " Flags=CountOnly"
                )
                continue
            if not count.isdigit() or int(count) > MAX_DEVICES:
                raise InputError(f"{gres.where}: a node may have up to {MAX_DEVICES} GPUs")
            if numbers := list(itertools.islice(devices, int(count))):
                yield f"{words} File={','.join(map(_device, numbers))}"


def _device(number: int) -> str:
    """Return a file that stands in for a GPU.

    Slurm sets CUDA_VISIBLE_DEVICES only for character devices, and tells them apart by path.
    """
    return f"/dev/{'./' * number}null"


def _resource(text: str) -> Resource:
    name, *rest = (it for it in text.partition("(")[0].split(":") if it != "no_consume")
    count = rest.pop() if rest and re.fullmatch(r"(?i)\d+[kmgtp]?", rest[-1]) else "1"
    return name, "".join(rest[:1]), count


def gpu_count(gres: str) -> int:
    return _total([it for it in map(_resource, options_of(gres)) if it[0] == "gpu"])


def _total(resources: list[Resource]) -> int:
    return sum(int(count) if count.isdigit() else -1 for _, _, count in resources)


def topology_conf(folder: Path, plugin: str, nodes: list[str], record: Record) -> str:
    path = folder / "topology.conf"
    if not path.is_file():
        return ""
    leaves, parents = read_topology(path)
    key = {"block": "BlockName", "ring": "RingName"}.get(plugin.rpartition("/")[2], "SwitchName")
    kept = {
        name: f"{key}={name} Nodes={','.join(members)}"
        for name, own in leaves.items()
        if (members := sorted(set(nodes).intersection(own)))
    }
    alive = set(kept)
    while more := {it for it in parents.keys() - alive if alive.intersection(parents[it])}:
        alive |= more
    for name in (it for it in parents if it in alive):
        kept[name] = (
            f"SwitchName={name} Switches={','.join(it for it in parents[name] if it in alive)}"
        )
    reason = "it holds the nodes that are kept, and no link speeds or block sizes"
    record.note("topology.conf", "", "shrunk", reason)
    return "".join(f"{line}\n" for line in kept.values())
