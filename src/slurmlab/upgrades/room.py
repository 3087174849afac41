"""Where in a cluster the jobs of a rehearsal go."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import permutations

from slurmlab.cluster.cases import PreemptionPair
from slurmlab.jobs.facts import Facts
from slurmlab.slurm.preemption import Entrant

# A victim must stay in its grace for as long as the stages take.
MIN_GRACE_SECONDS = 3600
# A job that names no memory would take all of a node's, where Slurm counts it.
MEGABYTES = 50


@dataclass(frozen=True)
class Room:
    # sbatch's options for every job.
    options: dict[str, object]
    # The nodes that those jobs run on, and their CPUs.
    nodes: list[str]
    cpus: int
    # A node that they do not need. It is empty if there is none.
    spare: str


def find_room(facts: Facts, given: Mapping[str, object]) -> Room:
    options = dict(given)
    default = next((name for name, it in facts.partitions.items() if it["Default"] == "YES"), "")
    partition = str(options.get("partition", default)).split(",")[0]
    usable = [name for name, it in facts.nodes.items() if not it.is_out_of_service]
    nodes = [it for it in facts.nodes_of(partition) if it in usable]
    spare = next((it for it in reversed(usable) if it not in nodes), "")
    if not spare and len(nodes) > 2:
        options["exclude"] = spare = nodes.pop()
    counts_memory = "memory" in facts.config.get("SelectTypeParameters", "").lower()
    if counts_memory and not any(key.startswith("mem") for key in options):
        options["mem"] = MEGABYTES
    return Room(options, nodes, facts.cpus_of(nodes), spare)


def find_contest(facts: Facts, node: str) -> PreemptionPair | None:
    """Return two partitions of the node, of which one preempts the other after a long grace."""
    if "partition_prio" not in facts.config["PreemptType"]:
        return None
    rules = facts.preemption
    for low, high in permutations((it for it in facts.partitions if node in facts.nodes_of(it)), 2):
        has_grace = int(facts.partitions[low]["GraceTime"]) >= MIN_GRACE_SECONDS
        is_ended = rules.fate(Entrant(low)) in ("CANCEL", "REQUEUE")
        if has_grace and is_ended and rules.outranks(Entrant(high), Entrant(low)):
            whole = {"nodelist": node, "exclusive": True, "exclude": None}
            return PreemptionPair(node, whole | {"partition": low}, whole | {"partition": high})
    return None
