"""The options with which a plain job gets into each of a twin's partitions."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from slurmlab.errors import InputError
from slurmlab.inputs import textyaml
from slurmlab.scenarios.settings import is_yes
from slurmlab.sites.jobs import read_policies, read_targets
from slurmlab.slurm.commands import option_words
from slurmlab.slurm.values import clock_seconds
from slurmlab.twins.accounts import names
from slurmlab.twins.dumps import Options
from slurmlab.twins.siteconf import Settings, value_in

MINUTES = 10


def read_inventory(path: Path) -> dict[str, Any]:
    """As a file of data: an inventory that Ansible reads may be a program."""

    def found(value: object) -> Iterator[tuple[str, object]]:
        for key, inner in value.items() if isinstance(value, dict) else ():
            yield from [(key, inner)] if key in ("site_targets", "site_policies") else found(inner)

    inventory = dict(found(textyaml.load(path)))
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


def why_unusable(settings: Mapping[str, object]) -> str:
    """Of a partition's settings, by Slurm's spelling of their keys."""
    count = len(names(str(settings.get("Nodes") or "")))
    least = str(settings.get("MinNodes") or 0)
    reasons = {
        "it has no nodes": not count,
        f"its State is {settings.get('State')}": str(settings.get("State") or "UP").upper() != "UP",
        "it is for root only": is_yes(settings.get("RootOnly")),
        "it takes jobs only in a reservation": is_yes(settings.get("ReqResv")),
        "its MaxNodes is 0": settings.get("MaxNodes") == "0",
        f"its MinNodes is {least}, and the twin keeps {count}": least.isdigit()
        and int(least) > count,
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def plain_jobs(
    partitions: dict[str, Settings],
    users: dict[str, list[Options]],
    inventory: Mapping[str, Any],
    extra: Mapping[str, object],
) -> dict[str, dict[str, Any]]:
    """For alice. A target in that partition says best what the site's rules ask for."""
    targets = {
        it.partition: it.options for it in read_targets(inventory.get("site_targets")).values()
    }
    hers = [it["Account"] for it in users.get("alice", [])]
    jobs = {}
    for name, settings in partitions.items():
        longest = clock_seconds(value_in(settings, "MaxTime")) or 60 * MINUTES
        denied = names(value_in(settings, "DenyAccounts"))
        allowed = names(value_in(settings, "AllowAccounts")) or [
            it for it in hers if denied and it not in denied
        ]
        least = value_in(settings, "MinNodes")
        options: dict[str, Any] = {
            "partition": name,
            "time": str(max(1, min(MINUTES, longest // 60))),
            "account": next(iter(allowed), None),
            "qos": next(iter(names(value_in(settings, "AllowQos"))), None),
            "nodes": least if least.isdigit() and int(least) > 1 else None,
        }
        options |= {**targets.get(name, {}), "reservation": None, **extra}
        jobs[name] = {key: it for key, it in options.items() if it is not None}
    return jobs


def first_job(
    partitions: dict[str, Settings], jobs: dict[str, dict[str, Any]], path: Path
) -> list[str]:
    by_preference = sorted(
        partitions, key=lambda it: not is_yes(value_in(partitions[it], "Default"))
    )
    for name in by_preference:
        if not why_unusable({it.key: it.value for it in partitions[name].values()}):
            return option_words(jobs[name])
    raise InputError(f"{path}: none of its partitions takes an ordinary user's job")
