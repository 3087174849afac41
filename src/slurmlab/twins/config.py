"""Puts a twin together from a site's files. Nothing here starts a process or looks a name up."""

import contextlib
import gc
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from slurmlab.cluster.variables import Variables
from slurmlab.core.shapes import options_of
from slurmlab.slurm.conffile import Setting, SlurmConf
from slurmlab.slurm.releases import Release, release_data
from slurmlab.slurm.values import meaning
from slurmlab.twins import database, hardware, jobs, shrink
from slurmlab.twins.licences import LicenceServers
from slurmlab.twins.record import OUT_OF_SERVICE, Record, listed, partition_topic
from slurmlab.twins.scrub import Scrubber
from slurmlab.twins.siteconf import Settings, SiteConf, plain, read_site_conf, value_in

# Where the site leaves these out, Slurm's own defaults must hold, and not the lab's.
LAB_DEFAULTS = (
    "AuthInfo",
    "ReturnToService",
    "SchedulerParameters",
    "SelectType",
    "SelectTypeParameters",
)
LAB_NEEDS = ("MailProg", "MpiDefault", "ProctrackType", "SlurmdParameters", "TaskPlugin")
HOST_KEY = re.compile("(?i)host|addr|machine|controller")
STATES_OUT_OF_SERVICE = ("DOWN", "DRAIN", "FAIL", "FAILING", "FUTURE")


@dataclass(frozen=True)
class Replaced(SlurmConf[Setting]):
    """What the twin changes or leaves out of a site's settings, for Slurm to judge all the same.

    The values are as written, where they are not private.
    """

    # Those whose values Slurm may not see, each with the start of its line.
    left_out: list[tuple[str, Setting]]
    by_feature: list[Setting]
    names_a_controller: bool


@dataclass(frozen=True)
class TwinConfig(SlurmConf[Setting]):
    programs: dict[str, str]
    # The keys qos, accounts, users and ready_job of scenario.yml.
    rest: dict[str, Any]
    files: dict[str, bytes]
    replaced: Replaced
    record: Record

    def description(self) -> dict[str, Any]:
        return {
            "description": "A twin of a real site. twin.json lists how it differs.",
            "slurm_conf": dict.fromkeys(LAB_DEFAULTS) | plain(self.settings) | self.programs,
            "named_nodes": {name: plain(it) for name, it in self.nodes.items()},
            "partitions": {name: plain(it) for name, it in self.partitions.items()},
            **{key: value for key, value in self.rest.items() if value},
        }

    def own_settings(self) -> list[Setting]:
        groups = (self.settings, *self.partitions.values(), *self.nodes.values())
        return list(
            dict.fromkeys(it for group in groups for it in group.values() if it.key != "Nodes")
        )

    def changed(self, change: Callable[[Setting], Setting | None]) -> "TwinConfig":
        def each(settings: Settings) -> Settings:
            return {key: new for key, it in settings.items() if (new := change(it))}

        return replace(self, **vars(self.map(each)))


@contextlib.contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Pause the garbage collector.

    It would walk all the nodes again and again while they are read, and find nothing.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_no_garbage_collection()
def make_config(variables: Variables) -> TwinConfig:
    path, record = variables.site_conf, Record()
    conf = read_site_conf(path)
    servers = LicenceServers(record)
    conf.settings.update(servers.in_settings(conf.settings))
    conf.partitions.update({name: servers.in_settings(it) for name, it in conf.partitions.items()})
    kept = shrink.choose(conf, variables.site_nodes, record)
    scrubber = Scrubber(record, path.parent, _hosts_of(conf))
    written = dict(conf.settings)
    programs = scrubber.programs(written, variables.site_programs)
    settings = scrubber.scrubbed("settings", written)
    for it in conf.overridden:
        if it.key.lower() in settings or it.key in programs:
            record.note(it.key, it.where, "dropped", "a later line has the same key")
    for key in LAB_NEEDS:
        if key.lower() not in conf.settings:
            record.note(key, "", "added", "the lab needs it to run in containers")
    nodes = {name: scrubber.scrubbed("nodes", conf.nodes[name]) for name in kept}
    partitions = {name: _partition(conf, name, kept, scrubber, record) for name in conf.partitions}
    _note_unknown_access(conf, partitions, record)
    scrubbed = dict(settings)
    files = {
        "gres.conf": hardware.gres_conf(path.parent, nodes, record),
        "topology.conf": _topology(path.parent, settings, kept, record),
    }
    inventory = jobs.read_inventory(variables.site_inventory) if variables.site_inventory else {}
    if inventory.pop("site_expect", None):
        record.lacks("The promises in site_expect are not checked on a twin. Use accept.yml.")
    record.inventory = inventory = servers.in_data(inventory)
    rest = servers.in_data(database.contents(variables, settings, partitions, inventory, record))
    spelt = {name: plain(it) for name, it in partitions.items()}
    record.jobs = jobs.plain_jobs(spelt, rest, inventory, servers.in_data(variables.site_job))
    in_service = {
        name: it
        for name, it in spelt.items()
        if record.gaps.get(partition_topic(name)) != OUT_OF_SERVICE
    }
    # The twin's nodes are all in service, so it comes up even where none of the site's is.
    rest["ready_job"] = jobs.first_job(in_service or spelt, record.jobs, rest["qos"], path)
    record.changes = list(dict.fromkeys(record.changes))
    content = {name: text.encode() for name, text in files.items() if text} | scrubber.files
    # Settings that were dropped after scrubbing are as fit to be shown as those that stay.
    shown = {key: it for key, it in scrubbed.items() if key not in settings}
    shown |= scrubber.as_written(conf.settings)
    lines = [
        ("", written, settings | shown),
        *(("NodeName=DEFAULT ", conf.nodes[name], it) for name, it in nodes.items()),
        *(("PartitionName=DEFAULT ", conf.partitions[name], it) for name, it in partitions.items()),
    ]
    replaced = Replaced(
        settings=shown,
        nodes={name: scrubber.as_written(conf.nodes[name]) for name in nodes},
        partitions={name: scrubber.as_written(conf.partitions[name]) for name in partitions},
        left_out=[
            (start, it)
            for start, own, remaining in lines
            for key, it in own.items()
            if key not in remaining and (not start or key not in ("nodes", *shrink.IDENTITY))
        ],
        by_feature=conf.by_feature,
        names_a_controller=bool(conf.value("SlurmctldHost") or conf.value("ControlMachine")),
    )
    return TwinConfig(settings, nodes, partitions, programs, rest, content, replaced, record)


def _hosts_of(conf: SiteConf) -> set[str]:
    of_nodes = (it for settings in conf.nodes.values() for it in settings.values())
    settings = {*conf.settings.values(), *conf.overridden, *of_nodes}
    values = (it.value for it in settings if HOST_KEY.search(it.key))
    names = (name for it in values for name in re.findall(r"[\w.-]+", it))
    return {it.lower() for it in (*conf.nodes, *names)}


def _partition(
    conf: SiteConf, name: str, kept: list[str], scrubber: Scrubber, record: Record
) -> Settings:
    written = dict(conf.partitions[name])
    members = [it for it in kept if it in conf.members[name]]
    nodes = replace(written.pop("nodes"), value=",".join(members))
    for key in ("AllowGroups", "AllocNodes", "AllowAccounts", "AllowQos"):
        if value_in(written, key).upper() == "ALL":
            del written[key.lower()]
    scrubbed, topic = scrubber.scrubbed("partitions", written), partition_topic(name)
    for change in record.changes:
        lost = written.get(change.what.lower())
        if change.how == "withheld" and lost and lost.where == change.where:
            record.lacks(f"{lost.key} of {name} was withheld, so its effect is unknown.", topic)
    if len(members) < jobs.least_nodes(plain(scrubbed)) <= len(conf.members[name]):
        least = scrubbed["minnodes"]
        scrubbed["minnodes"] = replace(least, value=str(len(members)))
        record.note(least.key, least.where, "shrunk", "it is the number of nodes that are kept")
        record.lacks(
            f"MinNodes={least.value} of {name} is more than the twin keeps, and was lowered. "
            f"Set lab_site_nodes={least.value}.",
            topic,
        )
    states = (value_in(conf.nodes[it], "State").upper() for it in conf.members[name] - conf.down)
    if members and all(state in STATES_OUT_OF_SERVICE for state in states):
        record.gaps[topic] = OUT_OF_SERVICE
    return ({"nodes": nodes} if members else {}) | scrubbed


def _note_unknown_access(conf: SiteConf, partitions: dict[str, Settings], record: Record) -> None:
    for key, stand_in in (("AllowGroups", "alice's group"), ("AllocNodes", "the login host")):
        values = {name: value_in(conf.partitions[name], key).upper() for name in partitions}
        if limited := [name for name, it in values.items() if it not in ("", "ALL")]:
            record.lacks(
                f"The twin does not know who may use {listed(limited)} ({key}), "
                f"so {stand_in} stands in. Check that at the site, with accept.yml.",
                *map(partition_topic, limited),
            )


def _topology(folder: Path, settings: Settings, kept: list[str], record: Record) -> str:
    if meaning("TopologyPlugin", value_in(settings, "TopologyPlugin")) <= {"default", "flat"}:
        return ""
    text = hardware.topology_conf(folder, value_in(settings, "TopologyPlugin"), kept, record)
    if not text:
        plugin = settings.pop("topologyplugin")
        record.note(plugin.key, plugin.where, "dropped", "topology.conf is not beside slurm.conf")
    return text


def without(config: TwinConfig, culprit: Setting, option: str = "") -> TwinConfig:
    """Return this configuration without a setting, or without one of its options."""

    def change(setting: Setting) -> Setting | None:
        if (setting.key, setting.where) != (culprit.key, culprit.where):
            return setting
        others = [it for it in options_of(setting.value) if option and it != option]
        return replace(setting, value=",".join(others)) if others else None

    return config.changed(change)


def without_unsafe_stubs(config: TwinConfig, release: Release) -> TwinConfig:
    """Drop the stubs that would provoke a defect of this release.

    A program that the user handed over stays, since its timing is the site's own.
    """
    reasons, programs = release.pick(release_data()["unsafe_stubs"]), dict(config.programs)
    for number, change in enumerate(config.record.changes):
        if change.how == "stubbed" and change.what in reasons:
            del programs[change.what]
            dropped = replace(change, how="dropped", reason=reasons[change.what])
            config.record.changes[number] = dropped
    return replace(config, programs=programs)
