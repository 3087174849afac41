"""Finds what roles changed in slurm.conf, so that it can be laid over any scenario."""

from pathlib import Path

from slurmlab.core.errors import InputError
from slurmlab.scenarios.spec import reserved_keys
from slurmlab.slurm.conffile import Reader, SlurmConf
from slurmlab.slurm.settings import Layer, known_keys

NODE_LINES = ("nodename", "nodeset", "downnodes", "frontendname")


def read_conf(path: Path) -> SlurmConf[str]:
    """Of a key that is given twice, Slurm takes the last."""
    conf: SlurmConf[str] = SlurmConf({}, {}, {})
    for line in Reader(path).lines():
        pairs = [(known_keys().get(it.key.lower(), it.key), it.value) for it in line]
        (key, name), *rest = pairs
        if key.lower() in NODE_LINES:
            conf.nodes[name] = dict(rest)
        elif key.lower() == "partitionname":
            conf.partitions[name] = dict(rest)
        else:
            conf.settings.update(pairs)
    return conf


def changes_in(
    before: SlurmConf[str], after: SlurmConf[str]
) -> tuple[Layer, dict[str, Layer | None], list[str]]:
    """Return the changed settings and partitions, and a sentence on those that the lab keeps."""
    if before.nodes != after.nodes:
        raise InputError(
            "lab_roles: a role changed the nodes in slurm.conf, which each scenario lays out for "
            "itself. Describe them in a scenario, or give a whole slurm.conf as lab_site_conf."
        )
    settings = _difference(before.settings, after.settings)
    kept = [key for key in settings if key.lower() in reserved_keys()]
    partitions: dict[str, Layer | None] = {
        name: _difference(before.partitions.get(name, {}), own)
        for name, own in after.partitions.items()
        if own != before.partitions.get(name)
    }
    partitions |= dict.fromkeys(before.partitions.keys() - after.partitions.keys())
    notes = [f"The lab decides {', '.join(kept)} itself, whatever lab_roles set."] if kept else []
    return {key: it for key, it in settings.items() if key not in kept}, partitions, notes


def _difference(before: dict[str, str], after: dict[str, str]) -> Layer:
    return {key: after.get(key) for key in before | after if before.get(key) != after.get(key)}
