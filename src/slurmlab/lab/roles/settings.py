"""Finds what roles changed in slurm.conf, so that it can be laid over any scenario."""

from collections import defaultdict
from pathlib import Path

from slurmlab.core.errors import InputError
from slurmlab.scenarios.roles import ConfChanges
from slurmlab.scenarios.spec import reserved_keys
from slurmlab.slurm.conffile import Reader, SlurmConf
from slurmlab.slurm.ranges import expand, fold
from slurmlab.slurm.settings import Layer, known_keys

NODE_LINES = ("nodename", "nodeset", "downnodes", "frontendname")


def read_conf(path: Path) -> SlurmConf[str]:
    """Of a key that is given twice, Slurm takes the last."""
    conf: SlurmConf[str] = SlurmConf({}, {}, {})
    defaults: dict[str, dict[str, str]] = defaultdict(dict)
    for line in Reader(path).lines():
        pairs = [(known_keys().get(it.key.lower(), it.key), it.value) for it in line]
        (key, name), *rest = pairs
        if key.lower() not in (*NODE_LINES, "partitionname"):
            conf.settings.update(pairs)
        elif name.upper() == "DEFAULT":
            defaults[key.lower()] |= dict(rest)
        elif key.lower() == "partitionname":
            conf.partitions[name] = defaults[key.lower()] | dict(rest)
        else:
            names = expand(name) if key.lower() == "nodename" else [f"{key}={name}"]
            conf.nodes.update(dict.fromkeys(names, defaults[key.lower()] | dict(rest)))
    return conf


def changes_in(before: SlurmConf[str], after: SlurmConf[str]) -> ConfChanges:
    nodes = [_difference(before.nodes.get(name, {}), it) for name, it in after.nodes.items()]
    if before.nodes.keys() != after.nodes.keys() or any(it != nodes[0] for it in nodes):
        raise InputError(
            f"lab_roles: a role changed the nodes in slurm.conf. They must stay "
            f"{fold(before.nodes)}, and all alike, since each scenario lays out its own. Describe "
            "others in a scenario, or give a whole slurm.conf as lab_site_conf."
        )
    layers = (_difference(before.settings, after.settings), nodes[0])
    kept = [key for layer in layers for key in layer if key.lower() in reserved_keys()]
    settings, node = ({key: it[key] for key in it if key not in kept} for it in layers)
    partitions: dict[str, Layer | None] = {
        name: _difference(before.partitions.get(name, {}), own)
        for name, own in after.partitions.items()
        if own != before.partitions.get(name)
    }
    partitions |= dict.fromkeys(before.partitions.keys() - after.partitions.keys())
    notes = [f"The lab decides {', '.join(kept)} itself, whatever lab_roles set."] if kept else []
    return ConfChanges(settings, node, partitions, notes)


def _difference(before: dict[str, str], after: dict[str, str]) -> Layer:
    return {key: after.get(key) for key in before | after if before.get(key) != after.get(key)}
