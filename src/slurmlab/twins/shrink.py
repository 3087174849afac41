"""Chooses the few nodes of each kind that a twin keeps."""

from slurmlab.core.errors import InputError
from slurmlab.scenarios.scenario import MAX_NODES
from slurmlab.twins.record import FEWER_FEATURES, Record
from slurmlab.twins.siteconf import NODE_STATE, Settings, SiteConf

DEFAULT_PER_KIND = 2
# With more than this, nodes that differ only in labels are taken for one kind.
COMFORTABLE = 48
LABELS = {"features", "weight", "tmpdisk"}
# These differ from node to node, and are not kept.
IDENTITY = {"nodeaddr", "nodehostname", "bcastaddr", "port", "state", "reason", "comment", "extra"}


def choose(conf: SiteConf, per_kind: int | None, record: Record) -> list[str]:
    """Choose a few nodes of each kind.

    Nodes of a kind have the same settings, and are in the same partitions.
    """
    wanted = per_kind or DEFAULT_PER_KIND
    chosen = _pick(conf, wanted, IDENTITY)
    if len(chosen) > (MAX_NODES if per_kind else COMFORTABLE):
        fewer = _pick(conf, wanted, IDENTITY | LABELS)
        if len(fewer) < len(chosen):
            chosen = fewer
            reason = f"only those of the nodes kept remain. lab_site_nodes={wanted} keeps more"
            record.note_loss(FEWER_FEATURES, reason)
    if len(chosen) > MAX_NODES:
        raise InputError(
            f"lab_site_nodes: {wanted} of each kind make {len(chosen)} nodes, over the limit of "
            f"{MAX_NODES}"
        )
    if len(chosen) < len(conf.nodes):
        reason = f"{len(chosen)} of {len(conf.nodes)} are kept, up to {wanted} of each kind"
        record.note("NodeName, and Nodes of each partition", "", "shrunk", reason)
    return chosen


def _pick(conf: SiteConf, per_kind: int, ignored: set[str]) -> list[str]:
    partitions: dict[str, list[int]] = {}
    for number, members in enumerate(dict.fromkeys(conf.members.values())):
        for name in members:
            partitions.setdefault(name, []).append(number)
    kinds: dict[object, list[str]] = {}
    for name, settings in conf.nodes.items():
        kinds.setdefault((_shape(settings, ignored), *partitions.get(name, ())), []).append(name)
    # Spread out, so that they tend to hang on different switches.
    kept = {
        names[at * len(names) // per_kind] for names in kinds.values() for at in range(per_kind)
    }
    return [name for name in conf.nodes if name in kept]


def _shape(settings: Settings, ignored: set[str]) -> frozenset[tuple[str, str]]:
    """Return what makes a node's kind.

    A node whose state looks wrong is a kind of its own, so that Slurm gets to judge it.
    """
    return frozenset(
        (key, it.value)
        for key, it in settings.items()
        if key not in ignored or (key == "state" and not NODE_STATE.fullmatch(it.value))
    )
