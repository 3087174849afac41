"""Where each check runs on a twin, or why its answer could not be trusted there."""

from dataclasses import dataclass
from typing import Any

from slurmlab.cluster.cases import Case, Portable
from slurmlab.sites.jobs import Policy, read_policies, read_targets
from slurmlab.twins.contests import contests
from slurmlab.twins.database import GIVE_ACCOUNTS, GIVE_QOS
from slurmlab.twins.hardware import gpu_count
from slurmlab.twins.jobs import NEEDS_RESERVATION, is_large
from slurmlab.twins.partitions import Partitions
from slurmlab.twins.qos import STAND_IN, URGENT_STAND_IN
from slurmlab.twins.record import (
    FEWER_ACCOUNTS,
    FEWER_FEATURES,
    Twin,
    created_empty,
    partition_topic,
)


@dataclass(frozen=True)
class TwinCases:
    """A twin, as the lab that runs it sees it."""

    twin: Twin

    def cases(self, portable: Portable) -> list[Case]:
        return _cases(self.twin, portable)

    def for_a_result(self) -> dict[str, Any]:
        return self.twin.for_a_result()


def _cases(twin: Twin, portable: Portable) -> list[Case]:
    if "twin" not in portable.on:
        return []
    partitions = Partitions(twin)
    folder = partitions.folder
    skips = {name: partitions.why_not(name) for name in partitions.settings}
    reserved = [name for name, it in skips.items() if it.endswith(NEEDS_RESERVATION)]
    match portable.over:
        case "cluster":
            return [Case("", folder, subject=twin)]
        case "partitions":
            plain = (it for it in skips if it not in reserved)
            return [Case(it, folder, partitions.options(it), skips[it]) for it in plain]
        case "reserved partitions":
            return [Case(it, folder, subject=partitions.options(it)) for it in reserved]
        case "jobs":
            return [_best_partition(partitions, portable)]
        case "contests":
            return contests(partitions, portable.mode)
        case "policies":
            inventory = twin.record.inventory
            targets = read_targets(inventory.get("site_targets"))
            policies = read_policies(inventory.get("site_policies"), targets).values()
            return [
                Case(it.name, folder, it.options, _policy_gap(partitions, it), it, "bob")
                for it in policies
            ]
    return []


def _best_partition(partitions: Partitions, portable: Portable) -> Case:
    """Return the place for a check whose answer does not depend on the partition."""
    name = partitions.by_preference[0]
    options, skip = partitions.options(name), partitions.why_not(name)
    if is_large(options) or portable.jobs > 1 or "arrays" in portable.needs:
        skip = skip or partitions.why_cramped(name)
    if "two nodes" in portable.needs:
        skip = skip or partitions.low_limit(name, options, nodes=2)
    return Case(name, partitions.folder, options, skip)


def _policy_gap(partitions: Partitions, policy: Policy) -> str:
    """Say what the policy's answer depends on that the twin does not know, or nothing."""
    options, record = policy.options, partitions.twin.record
    asked = str(options.get("partition", policy.target.partition)).split(",")
    for topic in ("submission", "accounts", "qos", *map(partition_topic, asked)):
        if topic in record.gaps:
            return record.gaps[topic]
    if record.has_loss(FEWER_FEATURES) and options.keys() & {"constraint", "prefer", "tmp"}:
        return "The twin has only some of the site's features. Set lab_site_nodes to keep more."
    has_qos = set(partitions.known_qos) - {STAND_IN, URGENT_STAND_IN}
    qos = str(options.get("qos", "")).lower()
    if qos and (record.has_loss(created_empty("QOS", qos)) or not has_qos):
        return f"The limits of QOS {qos} are unknown. {GIVE_QOS}"
    account = str(options.get("account", "")).lower()
    accounts = partitions.twin.scenario.accounting.accounts
    if account and record.has_loss(FEWER_ACCOUNTS) and account not in accounts:
        return f"The twin does not keep the account {account}. Name it in one of site_targets."
    if partitions.all_qos and record.has_loss(created_empty("account", account)):
        return f"The limits of account {account} are unknown. {GIVE_ACCOUNTS}"
    if "reservation" in options or "nodelist" in options:
        return (
            "The twin has few of the site's nodes, and none of its reservations. "
            "Check this with accept.yml."
        )
    nodes = {it for name in asked for it in partitions.nodes.get(name, ())}
    gpus = sum(gpu_count(partitions.node(it).get("Gres", "")) for it in nodes)
    cpus = sum(map(partitions.cpus, nodes))
    for key, most in (("nodes", len(nodes)), ("gpus", gpus), ("ntasks", cpus)):
        count = str(options.get(key, 0)).rpartition(":")[2].partition("-")[0]
        if nodes and not (count.isdigit() and int(count) <= most):
            return f"--{key}={options[key]} may be more than the twin keeps. Raise lab_site_nodes."
    return ""
