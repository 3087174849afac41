"""Which of a site's nodes and partitions take users' jobs, and which were promised not to."""

from slurmlab.jobs.facts import Facts
from slurmlab.results.secrecy import without_job_ids
from slurmlab.sites.inventory import Site
from slurmlab.slurm.records import NodeRecord
from slurmlab.slurm.reservations import Reservation


def held_for_maintenance(facts: Facts) -> dict[str, str]:
    """Return the reservation's name by node. It is empty where only the node's flag shows it."""
    held = {name: "" for name, it in facts.nodes.items() if it.is_in_maintenance}
    # A node gets its flag some seconds after the reservation has begun.
    for name, it in facts.reservations.items():
        if it.is_active and "MAINT" in it.flags:
            held |= dict.fromkeys(it.nodes, name)
    return held


def _promised_reservations(site: Site) -> set[str]:
    return {it.owner for it in site.expected.promises if it.kind == "reservations"}


def unavailable_nodes(facts: Facts, site: Site) -> dict[str, str]:
    """Return why, by node. Those in a promised reservation count only if they are broken."""
    promised = _promised_reservations(site)
    found = {
        node: f"held for maintenance{name and f' by the reservation {name}'}"
        for node, name in held_for_maintenance(facts).items()
        if name not in promised and node in facts.nodes
    }
    return found | {name: state_of(it) for name, it in facts.nodes.items() if it.is_out_of_service}


def state_of(node: NodeRecord) -> str:
    return f'{node.state} "{without_job_ids(node.reason)}"'


def closed_partitions(facts: Facts) -> dict[str, tuple[str, str]]:
    """Return, by partition, the key and the value with which it takes no job."""
    closed = {}
    for name, fields in facts.partitions.items():
        for key, is_closed in (
            ("MaxNodes", fields["MaxNodes"] == "0"),
            ("TotalNodes", fields["TotalNodes"] == "0"),
            ("State", fields["State"] != "UP"),
        ):
            if is_closed:
                closed[name] = (key, fields[key])
    return closed


def of_whole_nodes(facts: Facts) -> list[Reservation]:
    """Return the active reservations that leave no core of their nodes to other jobs."""
    active = (it for it in facts.reservations.values() if it.is_active)
    return [it for it in active if it.cpus >= facts.cpus_of(it.nodes)]


def reservations_of_everything(facts: Facts, site: Site) -> list[str]:
    """Return the unpromised reservations that leave no node for a job outside them."""
    usable = {name for name, it in facts.nodes.items() if not it.is_out_of_service}
    promised = _promised_reservations(site)
    # The nodes' own check judges a reservation for maintenance.
    whole = [
        it for it in of_whole_nodes(facts) if it.name not in promised and "MAINT" not in it.flags
    ]
    is_all = usable and usable <= {node for it in whole for node in it.nodes}
    return [it.name for it in whole] if is_all else []
