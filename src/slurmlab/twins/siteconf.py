"""What a site's slurm.conf says, once defaults, sets and ranges are worked out."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from slurmlab.core import shapes
from slurmlab.core.errors import InputError
from slurmlab.core.shapes import options_of
from slurmlab.slurm.conffile import Reader, Setting, SlurmConf
from slurmlab.slurm.ranges import MAX_NAMES, expand
from slurmlab.slurm.settings import known_keys

# By the key in small letters.
Settings = dict[str, Setting]

MAX_PARTITIONS = 1000
# Of all partitions and sets together.
MAX_MEMBERSHIPS = 20 * MAX_NAMES
ALIASES = {"procs": "CPUs", "feature": "Features"}
LINES_OF_THEIR_OWN = ("downnodes", "frontendname", "poweraction")
# Such as feature{big}, in a list of nodes.
FUNCTION = re.compile(r"(?<!\w)(\w++)\{([^{}]*+)\}")
NODE_STATE = re.compile("(?i)CLOUD|DOWN|DRAIN|EXTERNAL|FAIL|FAILING|FUTURE|IDLE|UNKNOWN")


@dataclass(frozen=True)
class SiteConf(SlurmConf[Setting]):
    settings: Settings = field(default_factory=dict)
    # Nodes of one line share one object.
    nodes: dict[str, Settings] = field(default_factory=dict)
    partitions: dict[str, Settings] = field(default_factory=dict)
    members: dict[str, frozenset[str]] = field(default_factory=dict)
    # By DownNodes.
    down: set[str] = field(default_factory=set)
    # Those that a later line with the same key overrides.
    overridden: list[Setting] = field(default_factory=list)
    # Each feature{...} in a list of nodes, which not every Slurm can read.
    by_feature: list[Setting] = field(default_factory=list)

    def value(self, key: str) -> str:
        return value_in(self.settings, key)


def value_in(settings: Settings, key: str) -> str:
    return settings[key.lower()].value if key.lower() in settings else ""


def plain(settings: Settings) -> dict[str, str]:
    return {it.key: it.value for it in settings.values()}


def names_in(setting: Setting) -> list[str]:
    try:
        return expand(setting.value)
    except InputError as error:
        # Only a node's name is not a secret.
        is_name = setting.key.lower() in (
            "downnodes",
            "nodename",
            "nodes",
            "switches",
            "switchname",
        )
        raise InputError(
            f"{setting.where}: {setting.key}: {error if is_name else 'bad range'}"
        ) from None


def by_key(line: Iterable[Setting]) -> Settings:
    spelt = (
        replace(it, key=ALIASES.get(it.key.lower()) or known_keys().get(it.key.lower(), it.key))
        for it in line
    )
    return {it.key.lower(): it for it in spelt}


def read_site_conf(path: Path) -> SiteConf:
    conf = SiteConf()
    defaults: dict[str, Settings] = {"nodename": {}, "partitionname": {}}
    sets: dict[str, Settings] = {}
    down: list[Setting] = []
    for first, *rest in Reader(path).lines():
        kind = first.key.lower()
        if kind in defaults and first.value.upper() == "DEFAULT":
            defaults[kind] = defaults[kind] | by_key(rest)
        elif kind == "nodename":
            _add_nodes(conf, first, defaults[kind] | by_key(rest))
        elif kind == "partitionname":
            _add_partition(conf, first, defaults[kind] | by_key(rest))
        elif kind == "nodeset":
            sets[first.value] = by_key(rest)
        elif rest and kind not in LINES_OF_THEIR_OWN:
            raise InputError(f"{first.where}: Slurm takes nothing after {first.key} on its line")
        else:
            down += [first] if kind == "downnodes" else []
            conf.overridden.extend([conf.settings[kind]] if kind in conf.settings else [])
            conf.settings.update(by_key([first]))
    if not conf.nodes or not conf.partitions:
        raise InputError(f"{path}: a twin needs a NodeName and a PartitionName line")
    _find_members(conf, NodeLists(conf, sets, path.with_name("topology.conf")), down)
    return conf


def _add_nodes(conf: SiteConf, line: Setting, settings: Settings) -> None:
    names = names_in(line)
    if len(conf.nodes) + len(names) > MAX_NAMES:
        raise InputError(f"{line.where}: more than the limit of {MAX_NAMES:,} nodes")
    for address in (settings[key] for key in ("nodeaddr", "nodehostname") if key in settings):
        count = len(options_of(address.value) if "[" not in address.value else names_in(address))
        if 1 < count < len(names):
            raise InputError(
                f"{line.where}: {len(names)} nodes have {count} values of {address.key}"
            )
    for name in names:
        if conf.nodes.setdefault(name, settings) is not settings:
            raise InputError(f"{line.where}: the node {name} is defined twice")


def _add_partition(conf: SiteConf, line: Setting, settings: Settings) -> None:
    if shapes.name(line.value, line.where) in conf.partitions:
        raise InputError(f"{line.where}: the partition {line.value} is defined twice")
    if len(conf.partitions) >= MAX_PARTITIONS:
        raise InputError(f"{line.where}: more than the limit of {MAX_PARTITIONS} partitions")
    conf.partitions[line.value] = {"nodes": Setting("Nodes", "", line.where)} | settings


class NodeLists:
    """Works out which nodes a list of names, sets and functions stands for."""

    def __init__(self, conf: SiteConf, sets: dict[str, Settings], topology: Path) -> None:
        self._conf = conf
        self._sets = sets
        self._topology = topology
        self._found: dict[str, frozenset[str]] = {}

    def nodes_in(self, setting: Setting, may_name_sets: bool = True) -> frozenset[str]:
        if setting.value not in self._found:
            members: set[str] = set()
            for name in names_in(replace(setting, value=FUNCTION.sub("", setting.value))):
                if name in self._conf.nodes:
                    members.add(name)
                elif name in self._sets and may_name_sets:
                    members |= self._of_set(self._sets[name])
                elif name.upper() == "ALL":
                    members.update(self._conf.nodes)
                else:
                    raise InputError(f"{setting.where}: no node or node set is called {name}")
            for function, argument in FUNCTION.findall(setting.value):
                members |= self._of_function(function, replace(setting, value=argument))
            self._found[setting.value] = frozenset(members)
        return self._found[setting.value]

    def _of_set(self, own: Settings) -> frozenset[str]:
        listed = self.nodes_in(own["nodes"], may_name_sets=False) if "nodes" in own else set()
        return self._with_feature(value_in(own, "Features")) | listed

    def _with_feature(self, feature: str) -> frozenset[str]:
        has_it = re.compile(rf"(^|,){re.escape(feature)}(,|$)")
        nodes = self._conf.nodes.items() if feature else ()
        return frozenset(it for it, own in nodes if has_it.search(value_in(own, "Features")))

    def _of_function(self, function: str, argument: Setting) -> frozenset[str]:
        call = f"{function}{{{argument.value}}}"
        if function == "feature":
            self._conf.by_feature.append(replace(argument, value=call))
            return self._with_feature(argument.value)
        if function not in ("block", "blockwith", "switch", "switchwith"):
            raise InputError(f"{argument.where}: the twin can't work out {call}. List its nodes.")
        if not self._topology.is_file():
            raise InputError(f"{argument.where}: {call} needs topology.conf beside slurm.conf")
        leaves, parents = read_topology(self._topology)
        wanted = set(names_in(argument))
        if function.endswith("with"):
            wanted = {name for name, nodes in leaves.items() if wanted.intersection(nodes)}
        if not wanted or wanted - leaves.keys() - parents.keys():
            raise InputError(f"{argument.where}: topology.conf has nothing for {call}")
        while more := {it for name in wanted for it in parents.get(name, ())} - wanted:
            wanted |= more
        return frozenset(it for name in wanted for it in leaves.get(name, ()))


def read_topology(path: Path) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Return the nodes of each leaf switch or block, and the switches below each other one."""
    lines = [(line[0].value, by_key(line)) for line in Reader(path).lines()]
    leaves, parents = (
        {name: names_in(line[key]) for name, line in lines if key in line}
        for key in ("nodes", "switches")
    )
    return leaves, parents


def _find_members(conf: SiteConf, lists: NodeLists, down: list[Setting]) -> None:
    """Work out each partition's nodes.

    This comes last, since a partition may stand above its nodes.
    """
    for setting in down:
        is_all = setting.value.upper() == "ALL"
        conf.down.update(conf.nodes if is_all else names_in(setting))
    total = 0
    for name, settings in conf.partitions.items():
        conf.members[name] = lists.nodes_in(settings["nodes"])
        total += len(conf.members[name])
        if total > MAX_MEMBERSHIPS:
            where = settings["nodes"].where
            raise InputError(
                f"{where}: the partitions hold over the limit of {MAX_MEMBERSHIPS:,} nodes"
            )
