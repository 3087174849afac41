"""Writes what a site is now as a site_expect, for `slurmlab accept --write-expect`."""

import contextlib
import textwrap
from collections.abc import Callable, Iterable
from datetime import date
from pathlib import Path
from typing import Any

import yaml

from slurmlab.core.errors import InputError, LabError
from slurmlab.jobs.facts import Facts, Fields
from slurmlab.sites import service
from slurmlab.sites.inventory import Site
from slurmlab.sites.promises import MAX_PROMISES, NAMED_KINDS, field, read_expected
from slurmlab.sites.state import SiteState
from slurmlab.slurm.ranges import fold

CHANGES_BY_ITSELF = ("BOOT_TIME", "HASH_VAL", "NEXT_JOB_ID")
PARTITION_KEYS = (
    *("State", "Nodes", "TotalNodes", "Default", "MaxTime", "DefaultTime", "MaxNodes"),
    *("PriorityTier", "PreemptMode", "OverSubscribe", "QOS", "AllowGroups", "AllowAccounts"),
    *("DenyAccounts", "AllowQos", "DenyQos"),
)
NODE_KEYS = ("CPUs", "RealMemory", "Gres", "Features")
QOS_KEYS = (
    *("Priority", "Preempt", "PreemptMode", "Flags", "GrpTRES", "MaxWall", "MaxTRES"),
    *("MaxTRESPU", "MaxJobsPU", "MaxSubmitPU"),
)


def require_new(path: Path) -> None:
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} exists, and may hold your edits. Name a new file.")
    if not path.parent.is_dir():
        raise InputError(f"{path} can't be written: there is no folder {path.parent}")


def write(state: SiteState, path: Path) -> str:
    """Return a sentence on what was written."""
    facts, gaps = state.facts, []
    expect: dict[str, Any] = {"slurm": facts.config["SLURM_VERSION"]}
    readers: dict[str, Callable[[], object]] = {
        "slurm": lambda: sorted(set(state.versions().values())),
        "slurm_conf": lambda: _settings(facts),
        "partitions": lambda: {n: _pick(it, PARTITION_KEYS) for n, it in facts.partitions.items()},
        "nodes": lambda: _nodes(facts),
        "qos": lambda: _qos(facts),
        "reservations": lambda: _reservations(facts, state.site),
        "unavailable_nodes": lambda: _unavailable(facts),
    }
    for kind, read in readers.items():
        try:
            if found := read():
                expect[kind] = found
        except (LabError, AssertionError) as error:
            gaps.append(f"Left out {kind}: {' '.join(str(error).split())}")
    count = (
        1
        + len(expect.get("slurm_conf", ()))
        + sum(len(it) for kind in NAMED_KINDS for it in expect.get(kind, {}).values())
    )
    if count > MAX_PROMISES:
        gaps.append(f"That is over the limit of {MAX_PROMISES} promises, so take some out.")
    remarks = [
        f"What {state.site.name} was on {date.today()}. Each line is now a promise, also for "
        "what is down, closed or unsafe today, so take out what should not stay.",
        "Give this file with -e @FILE, in place of the inventory's site_expect.",
        *gaps,
    ]
    header = (line for it in remarks for line in textwrap.wrap(it, 96))
    text = yaml.dump({"site_expect": expect}, Dumper=_Dumper, sort_keys=False, width=2**20)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write("".join(["---\n", *(f"# {it}\n" for it in header), text]))
    except OSError as error:
        raise LabError(f"{path} can't be written: {error.strerror}") from None
    return " ".join([f"Wrote {count} promises to {path}.", *gaps])


def _settings(facts: Facts) -> Fields:
    return _pick(facts.config, (it for it in facts.config if it not in CHANGES_BY_ITSELF))


def _pick(fields: Fields, keys: Iterable[str]) -> Fields:
    """Return those of the fields that can be promised, and so nothing that looks secret."""
    picked = {}
    for key in keys:
        with contextlib.suppress(LabError):
            value = field(fields, key, "")
            if key.lower().startswith("allow") and value.startswith("all but "):
                continue
            (promise,) = read_expected({"slurm_conf": {key: value}}).promises
            if promise.holds_for(value):
                picked[key] = value
    return picked


def _nodes(facts: Facts) -> dict[str, Fields]:
    kinds: dict[tuple[str, ...], list[str]] = {}
    for name, node in facts.nodes.items():
        kinds.setdefault(tuple(field(node.fields, it, name) for it in NODE_KEYS), []).append(name)
    return {fold(it): _pick(facts.nodes[it[0]].fields, NODE_KEYS) for it in kinds.values()}


def _qos(facts: Facts) -> dict[str, Fields]:
    known = facts.qos if facts.keeps_accounts else {}
    return {name: _pick(fields, QOS_KEYS) for name, fields in known.items()}


def _reservations(facts: Facts, site: Site) -> dict[str, Fields]:
    names = set(service.held_for_maintenance(facts).values()) - {""}
    names |= set(service.reservations_of_everything(facts, site))
    return {it: _pick(facts.reservations[it].fields, ["Nodes"]) for it in sorted(names)}


def _unavailable(facts: Facts) -> str:
    unnamed = (node for node, name in service.held_for_maintenance(facts).items() if not name)
    return fold([*unnamed, *(name for name, it in facts.nodes.items() if it.is_out_of_service)])


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Ansible would take such braces for a template.
        if any(it in data for it in ("{{", "{%", "{#")):
            return self.represent_scalar("!unsafe", data, "'")
        return super().represent_str(data)


_Dumper.add_representer(str, _Dumper.represent_str)
