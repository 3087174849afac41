"""What a site's slurm.conf says, once defaults, sets and ranges are worked out."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from slurmlab.errors import InputError
from slurmlab.inputs import shapes
from slurmlab.scenarios.settings import known_keys, options_of
from slurmlab.slurm.ranges import MAX_NAMES, expand
from slurmlab.twins.conffile import Reader, Setting

# By the key in small letters.
Settings = dict[str, Setting]

MAX_PARTITIONS = 1000
# Of all partitions and sets together.
MAX_MEMBERSHIPS = 20 * MAX_NAMES
ALIASES = {"procs": "CPUs", "feature": "Features"}
LINES_OF_THEIR_OWN = ("downnodes", "frontendname")


@dataclass
class SiteConf:
    settings: Settings = field(default_factory=dict)
    # Nodes of one line share one object.
    nodes: dict[str, Settings] = field(default_factory=dict)
    partitions: dict[str, Settings] = field(default_factory=dict)
    members: dict[str, frozenset[str]] = field(default_factory=dict)
    # By DownNodes.
    down: set[str] = field(default_factory=set)
    # Those that a later line with the same key overrides.
    overridden: list[Setting] = field(default_factory=list)

    def value(self, key: str) -> str:
        return value_in(self.settings, key)


def value_in(settings: Settings, key: str) -> str:
    return settings[key.lower()].value if key.lower() in settings else ""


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
            conf.down.update(names_in(first) if kind == "downnodes" else ())
            conf.overridden += [conf.settings[kind]] if kind in conf.settings else []
            conf.settings |= by_key([first])
    if not conf.nodes or not conf.partitions:
        raise InputError(f"{path}: a twin needs a NodeName and a PartitionName line")
    _find_members(conf, sets)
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


def _find_members(conf: SiteConf, sets: dict[str, Settings]) -> None:
    """Only now, since a partition may stand above its nodes."""
    found: dict[str, frozenset[str]] = {}

    def of_set(name: str) -> frozenset[str]:
        feature = value_in(sets[name], "Features")
        has_it = re.compile(rf"(^|,){re.escape(feature)}(,|$)")
        nodes = conf.nodes.items() if feature else ()
        featured = frozenset(it for it, own in nodes if has_it.search(value_in(own, "Features")))
        return featured | (resolve(sets[name]["nodes"], {}) if "nodes" in sets[name] else set())

    def resolve(setting: Setting, known_sets: dict[str, Settings]) -> frozenset[str]:
        if setting.value not in found:
            members: set[str] = set()
            for name in names_in(setting):
                if name in conf.nodes:
                    members.add(name)
                elif name in known_sets:
                    members |= of_set(name)
                elif name.upper() == "ALL":
                    members.update(conf.nodes)
                else:
                    raise InputError(f"{setting.where}: no node or node set is called {name}")
            found[setting.value] = frozenset(members)
        return found[setting.value]

    total = 0
    for name, settings in conf.partitions.items():
        conf.members[name] = resolve(settings["nodes"], sets)
        total += len(conf.members[name])
        if total > MAX_MEMBERSHIPS:
            where = settings["nodes"].where
            raise InputError(
                f"{where}: the partitions hold over the limit of {MAX_MEMBERSHIPS:,} nodes"
            )
