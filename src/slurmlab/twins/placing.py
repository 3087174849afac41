"""Where each check runs on a twin, or why its answer could not be trusted there."""

import itertools
import math
from collections.abc import Iterator

from slurmlab.checking.places import Contest, Place, Portable
from slurmlab.scenarios.settings import Layer, is_yes, merge
from slurmlab.sites.jobs import Policy, read_policies, read_targets
from slurmlab.slurm.preemptions import fate_under
from slurmlab.slurm.ranges import expand
from slurmlab.slurm.values import clock_seconds, meaning
from slurmlab.twins.hardware import gpu_count
from slurmlab.twins.jobs import why_unusable
from slurmlab.twins.record import (
    FEWER_ACCOUNTS,
    FEWER_FEATURES,
    Twin,
    created_empty,
    partition_topic,
)

# A check waits this out. A longer grace or exempt time is not worth the wait.
LONGEST_DELAY = 120


def places(twin: Twin, portable: Portable) -> list[Place]:
    if "twin" not in portable.on:
        return []
    folder = str(twin.scenario.folder)
    match portable.over:
        case "cluster":
            return [Place("", folder, subject=twin)]
        case "partitions":
            return [_partition(twin, name) for name in twin.scenario.partitions]
        case "jobs":
            return [_best_partition(twin)]
        case "contests":
            return list(_contests(twin, portable.mode))
        case "policies":
            inventory = twin.record.inventory
            targets = read_targets(inventory.get("site_targets"))
            policies = read_policies(inventory.get("site_policies"), targets).values()
            return [
                Place(it.name, folder, it.options, _policy_gap(twin, it), it, "bob")
                for it in policies
            ]
    return []


def _settings(twin: Twin, partition: str) -> Layer:
    settings = twin.scenario.partitions[partition]
    return settings | {"Nodes": ",".join(_nodes(twin, partition))}


def _nodes(twin: Twin, partition: str) -> list[str]:
    written = merge([twin.scenario.partitions[partition]]).get("Nodes", "")
    return list(twin.scenario.named_nodes) if written.upper() == "ALL" else expand(written)


def _options(twin: Twin, partition: str) -> dict[str, object]:
    return twin.record.jobs.get(partition, {"partition": partition})


def _gap(twin: Twin, *topics: str) -> str:
    gaps = twin.record.gaps
    return next((f"the twin can't tell: {gaps[it]}" for it in topics if it in gaps), "")


def _why_not(twin: Twin, partition: str) -> str:
    unusable = why_unusable(_settings(twin, partition))
    return (
        f"{partition} is not usable: {unusable}"
        if unusable
        else _gap(twin, partition_topic(partition), "submission")
    )


def _partition(twin: Twin, name: str) -> Place:
    skip = _why_not(twin, name)
    return Place(name, str(twin.scenario.folder), _options(twin, name), skip)


def _best_partition(twin: Twin) -> Place:
    """For what does not depend on the partition: one with two nodes, the default first."""

    def rank(name: str) -> tuple[bool, ...]:
        settings = _settings(twin, name)
        is_narrow = len(_nodes(twin, name)) < 2 or settings.get("MaxNodes") == "1"
        is_wide = "nodes" in _options(twin, name)
        return bool(_why_not(twin, name)), is_wide, is_narrow, not is_yes(settings.get("Default"))

    name = min(twin.scenario.partitions, key=rank)
    skip = _why_not(twin, name) or ("every partition has a MinNodes" if rank(name)[1] else "")
    return Place(name, str(twin.scenario.folder), _options(twin, name), skip)


def _policy_gap(twin: Twin, policy: Policy) -> str:
    options = policy.options
    partitions = str(options.get("partition", policy.target.partition)).split(",")
    if gap := _gap(twin, "submission", "accounts", "qos", *map(partition_topic, partitions)):
        return gap
    has_loss, accounting = twin.record.has_loss, twin.scenario.accounting
    if has_loss(FEWER_FEATURES) and options.keys() & {"constraint", "prefer", "tmp"}:
        return "the twin can't tell: it has only some of the site's features. Set lab_site_nodes"
    if "qos" in options and (has_loss(created_empty("QOS", options["qos"])) or not accounting.qos):
        return f"the twin can't tell: it has no limits for the QOS {options['qos']}"
    account = str(options.get("account", "")).lower()
    is_absent = account and has_loss(FEWER_ACCOUNTS) and account not in accounting.accounts
    if is_absent or (accounting.qos and has_loss(created_empty("account", account))):
        return f"the twin can't tell: it has no limits for the account {account}"
    if "reservation" in options or "nodelist" in options:
        return "the twin can't tell: it has few of the site's nodes, and none of its reservations"
    known = (it for it in partitions if it in twin.scenario.partitions)
    names = {node for partition in known for node in _nodes(twin, partition)}
    kept = [merge([twin.scenario.named_nodes[it]]) for it in names]
    gpus = sum(gpu_count(it.get("Gres", "")) for it in kept)
    for key, most in (("nodes", len(kept)), ("gpus", gpus), ("ntasks", sum(map(_cpus, kept)))):
        asked = str(options.get(key, 0)).rpartition(":")[2].partition("-")[0]
        if kept and not (asked.isdigit() and int(asked) <= most):
            return f"the twin can't tell: --{key}={options[key]} may be more than it keeps"
    return ""


def _cpus(node: dict[str, str]) -> int:
    parts = (
        int(node.get(it, 1)) for it in ("Boards", "Sockets", "CoresPerSocket", "ThreadsPerCore")
    )
    return int(node.get("CPUs") or math.prod(parts))


def _contests(twin: Twin, mode: str) -> Iterator[Place]:
    """One pair for each combination of tiers, mode and grace that the partitions have."""
    conf, folder = merge([twin.scenario.slurm_conf]), str(twin.scenario.folder)
    kind = meaning("PreemptType", conf.get("PreemptType", ""))
    if kind != {"partition_prio"}:
        why = "preemption goes by QOS here, and only partitions are checked" if kind else ""
        if mode == "OFF" and (skip := _gap(twin, "preemption") or why):
            yield Place("any", folder, skip=skip)
        return
    pairs: dict[object, Place] = {}
    for victim, rival in itertools.permutations(twin.scenario.partitions, 2):
        shared = [it for it in _nodes(twin, victim) if it in _nodes(twin, rival)]
        low, high = _settings(twin, victim), _settings(twin, rival)
        fate = fate_under(str(low.get("PreemptMode") or conf.get("PreemptMode", "OFF")))
        if not shared or mode != (fate if _tier(high) > _tier(low) else "OFF"):
            continue
        skip = _why_not(twin, victim) or _why_not(twin, rival) or _gap(twin, "preemption")
        skip = skip or _why_no_contest(twin, conf, victim, rival, mode)
        pinned = {"nodelist": shared[0]}
        contest = Contest(
            shared[0], _options(twin, victim) | pinned, _options(twin, rival) | pinned
        )
        combination = (_tier(low), _tier(high), fate, low.get("GraceTime"), skip)
        pairs.setdefault(combination, Place(f"{victim}-by-{rival}", folder, {}, skip, contest))
    yield from pairs.values()


def _tier(settings: Layer) -> int:
    return int(str(settings.get("PriorityTier") or settings.get("Priority") or 1))


def _why_no_contest(twin: Twin, conf: dict[str, str], victim: str, rival: str, mode: str) -> str:
    both = [_settings(twin, victim), _settings(twin, rival)]
    if any("nodes" in _options(twin, it) for it in (victim, rival)):
        return "MinNodes does not let a job have just one node"
    if mode == "OFF" and any(
        str(it.get("OverSubscribe") or it.get("Shared")).upper().startswith("FORCE") for it in both
    ):
        return "OverSubscribe=FORCE lets both jobs run"
    grace, exempt = str(both[0].get("GraceTime") or 0), conf.get("PreemptExemptTime", "0")
    delay = int(grace) + (clock_seconds(exempt) or 0)
    if mode in ("CANCEL", "REQUEUE") and delay > LONGEST_DELAY:
        return f"GraceTime and PreemptExemptTime would keep the check waiting for {delay} s"
    return ""
