"""The options with which a plain job gets into each of a twin's partitions."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from slurmlab.core import textyaml
from slurmlab.core.errors import InputError
from slurmlab.jobs.commands import option_words
from slurmlab.sites.jobs import read_policies, read_targets
from slurmlab.slurm.settings import is_yes
from slurmlab.slurm.values import clock_seconds
from slurmlab.twins import qos
from slurmlab.twins.accounts import names
from slurmlab.twins.dumps import Options

MINUTES = 10
NEEDS_RESERVATION = "it takes jobs only in a reservation"

# A partition's settings, by Slurm's spelling of their keys.
Partition = Mapping[str, str]
INVENTORY_KEYS = ("site_targets", "site_policies", "site_expect")


def read_inventory(path: Path) -> dict[str, Any]:
    """Read an inventory as a file of data. One that Ansible reads may be a program."""

    def found(value: object) -> Iterator[tuple[str, object]]:
        for key, inner in value.items() if isinstance(value, dict) else ():
            yield from [(key, inner)] if key in INVENTORY_KEYS else found(inner)

    inventory = dict(found(textyaml.load(path, decrypt=True)))
    try:
        targets = read_targets(inventory.get("site_targets"))
        read_policies(inventory.get("site_policies"), targets)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if not targets:
        raise InputError(f"{path}: it has no site_targets. Give the YAML file that holds them.")
    return inventory


def options_of_targets(inventory: Mapping[str, Any]) -> list[Options]:
    targets = read_targets(inventory.get("site_targets")).values()
    return [{key: str(value) for key, value in it.options.items()} for it in targets]


def why_unusable(partition: Partition) -> str:
    """Explain why no ordinary user's job can run there; else return an empty text."""
    count = len(names(partition.get("Nodes", "")))
    reasons = {
        "it has no nodes": not count,
        f"its State is {partition.get('State')}": partition.get("State", "UP").upper() != "UP",
        "it is for root only": is_yes(partition.get("RootOnly")),
        "its MaxNodes is 0": partition.get("MaxNodes") == "0",
        f"its MinNodes is {partition.get('MinNodes')}, and it has {count}": count
        < least_nodes(partition),
        NEEDS_RESERVATION: is_yes(partition.get("ReqResv")),
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def least_nodes(partition: Partition) -> int:
    least = partition.get("MinNodes", "")
    return max(1, int(least)) if least.isdigit() else 1


def allows(partition: Partition, name: str, kind: str = "Qos") -> bool:
    """Return whether a partition admits this name.

    Slurm looks at a partition's Deny list only if it has no Allow list.
    """
    allowed = names(partition.get(f"Allow{kind}", ""))
    return name in allowed if allowed else name not in names(partition.get(f"Deny{kind}", ""))


def is_hidden(partition: Partition) -> bool:
    return is_yes(partition.get("Hidden")) and not is_yes(partition.get("Default"))


def by_preference(
    partitions: Mapping[str, Partition], drawbacks: Mapping[str, bool] | None = None
) -> list[str]:
    """Order partitions so that the first is where most users' jobs go, and has two nodes."""

    def rank(name: str) -> tuple[bool, ...]:
        own = partitions[name]
        is_default = is_yes(own.get("Default"))
        return (
            bool(why_unusable(own)),
            (drawbacks or {}).get(name, False) or least_nodes(own) > 1,
            is_hidden(own),
            "AllowGroups" in own and not is_default,
            len(names(own.get("Nodes", ""))) < 2 or own.get("MaxNodes") == "1",
            (clock_seconds(own.get("MaxTime", "")) or 60 * MINUTES) < 60 * MINUTES,
            not is_default,
            "AllowAccounts" in own,
        )

    return sorted(partitions, key=rank)


def plain_jobs(
    partitions: Mapping[str, Partition],
    database: Mapping[str, Any],
    inventory: Mapping[str, Any],
    extra: Mapping[str, object],
) -> dict[str, dict[str, Any]]:
    """Return alice's options for each. A target there says best what the site's rules ask for."""
    targets = {
        it.partition: it.options for it in read_targets(inventory.get("site_targets")).values()
    }
    accounts = [it["Account"] for it in database["users"].get("alice", [])]
    all_qos = {"normal": {}} | database["qos"]
    by_fitness = _by_fitness(all_qos, partitions)
    jobs = {}
    for name, own in partitions.items():
        options: dict[str, Any] = {"partition": name}
        if own.keys() & {"AllowAccounts", "DenyAccounts"}:
            options["account"] = next((it for it in accounts if allows(own, it, "Accounts")), None)
        if own.keys() & {"AllowQos", "DenyQos"} or by_fitness[0] != "normal":
            options["qos"] = next((it for it in by_fitness if allows(own, it)), None)
        options |= {**targets.get(name, {}), **extra}
        options = fitting_options(own, options, all_qos) | options | {"reservation": None}
        jobs[name] = {key: it for key, it in options.items() if it is not None}
    return jobs


def _by_fitness(all_qos: Mapping[str, Options], partitions: Mapping[str, Partition]) -> list[str]:
    """Order QOS for plain jobs. One that opens a hidden partition is likely the admins' own."""
    of_hidden = {
        it for own in partitions.values() if is_hidden(own) for it in names(own.get("AllowQos", ""))
    }

    def rank(name: str) -> tuple[bool, ...]:
        limits = all_qos[name]
        return (
            bool(qos.obstacle(limits)),
            bool(qos.least_options(limits)),
            bool(qos.obstacle(limits, submitted=qos.MAX_SUBMITTED, nodes=2)),
            name != "normal",
            name in of_hidden,
            name in (qos.STAND_IN, qos.URGENT_STAND_IN),
        )

    return sorted(all_qos, key=rank)


def applicable_qos(
    partition: Partition, options: Mapping[str, object], all_qos: Mapping[str, Options]
) -> dict[str, Options]:
    """Return the limits of the job's own QOS and of its partition's, by name."""
    both = (str(options.get("qos") or "normal").lower(), partition.get("QOS", "").lower())
    return {it: all_qos[it] for it in both if it in all_qos}


def fitting_options(
    partition: Partition,
    options: Mapping[str, object],
    all_qos: Mapping[str, Options],
    minutes: int = MINUTES,
) -> dict[str, str]:
    """Return the time and size that keep a job inside the limits of its partition and QOS."""
    applicable = applicable_qos(partition, options, all_qos).values()
    longest = clock_seconds(partition.get("MaxTime", "")) or 60 * minutes
    seconds = min(60 * minutes, longest, *qos.longest_seconds(applicable))
    fitting = {"time": str(max(1, seconds // 60))}
    for limits in applicable:
        fitting |= qos.least_options(limits)
    least = least_nodes(partition)
    return fitting | ({"nodes": str(least)} if least > 1 else {})


def is_large(options: Mapping[str, object]) -> bool:
    return bool(options.keys() & {"nodes", "ntasks"})


def first_job(
    partitions: Mapping[str, Partition],
    jobs: dict[str, dict[str, Any]],
    all_qos: Mapping[str, Options],
    path: Path,
) -> list[str]:
    for name in by_preference(partitions, {name: is_large(it) for name, it in jobs.items()}):
        applicable = applicable_qos(partitions[name], jobs[name], all_qos).values()
        if not why_unusable(partitions[name]) and not any(map(qos.obstacle, applicable)):
            return option_words(jobs[name])
    raise InputError(f"{path}: none of its partitions takes an ordinary user's job")
