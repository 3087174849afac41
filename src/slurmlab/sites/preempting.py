"""Whether a job could push out someone else's, by what the site lets an ordinary user read."""

from slurmlab.errors import Contradiction, LabError
from slurmlab.slurm.facts import Facts
from slurmlab.slurm.preemptions import fate_under
from slurmlab.slurm.values import meaning


def is_possible_here(facts: Facts) -> bool:
    return bool(facts.options("PreemptType")) or "gang" in facts.options("PreemptMode")


def power_of(facts: Facts, partitions: str, qos: str | None) -> str:
    """In words, or nothing. A `qos` of None is one that Slurm has yet to choose."""
    for name in partitions.split(","):
        if name not in facts.partitions:
            return f"its power to preempt can't be read: the partition {name} is not shown"
        shares = facts.partitions[name]["OverSubscribe"].startswith("FORCE")
        if shares and "gang" in facts.options("PreemptMode"):
            return f"jobs in {name} take turns with others, which suspends them"
        match sorted(facts.options("PreemptType")):
            case []:
                power = ""
            case ["partition_prio"]:
                power = _by_tier(facts, name)
            case ["qos"]:
                power = _by_qos(facts, {qos, facts.partitions[name].get("QoS")} - {None, "N/A"})
            case _:
                power = f"its power to preempt can't be read from {facts.config['PreemptType']}"
        if power:
            return power
    return ""


def _by_tier(facts: Facts, name: str) -> str:
    tier, nodes = int(facts.partitions[name]["PriorityTier"]), set(facts.nodes_of(name))
    if tier and facts.hides("partition"):
        return "its power to preempt can't be read: PrivateData hides partitions"
    victims = [
        other
        for other, fields in facts.partitions.items()
        if int(fields["PriorityTier"]) < tier
        and fields["PreemptMode"] != "OFF"
        and not nodes.isdisjoint(facts.nodes_of(other))
    ]
    return f"jobs in {name} can preempt those in {', '.join(victims)}" if victims else ""


def _by_qos(facts: Facts, names: set[str | None]) -> str:
    for name in sorted(map(str, names)):
        try:
            fields = facts.qos[name]
        except (KeyError, ValueError, LabError, Contradiction):
            return f"its power to preempt can't be read: the QOS {name} is not shown"
        modes = meaning("PreemptMode", fields["PreemptMode"]) | facts.options("PreemptMode")
        if fields["Preempt"] or "within" in modes:
            return f"the QOS {name} can preempt {fields['Preempt'] or 'its own kind'}"
    return ""


def fate_of(facts: Facts, partition: str, qos: str) -> str:
    mode = facts.partitions[partition]["PreemptMode"]
    if facts.options("PreemptType") == {"qos"}:
        own = facts.qos.get(qos, {}).get("PreemptMode", "cluster")
        mode = facts.config["PreemptMode"] if own in ("cluster", "within") else own
    return fate_under(mode)
