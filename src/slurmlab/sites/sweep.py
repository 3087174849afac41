"""One short job on each node of a target, so many at a time."""

import re
from dataclasses import dataclass, field

from slurmlab.core.errors import CheckFailed, LabError
from slurmlab.jobs.facts import Facts
from slurmlab.jobs.job import Job
from slurmlab.sites.client import SiteSlurm, TooManyJobs
from slurmlab.sites.jobs import Target
from slurmlab.sites.service import held_for_maintenance, of_whole_nodes
from slurmlab.sites.watch import StillQueued

# If jobs drain their nodes, the sweep must not go on to drain them all.
MAX_FAILURES = 3
# Options that some of a partition's nodes may not meet, and how sbatch says so.
NARROWING = {"constraint", "cpus-per-task", "exclude", "gpus-per-node", "gres", "mem", "tmp"}
NO_MATCH = re.compile("node configuration is not available|specification can not be satisfied")
POWERED_DOWN = "powered down, and started only with `sweep: all`"


@dataclass
class Sweep:
    ran: list[str] = field(default_factory=list)
    ruled_out: list[str] = field(default_factory=list)
    # Why, by node.
    failed: dict[str, str] = field(default_factory=dict)
    not_reached: dict[str, str] = field(default_factory=dict)


def nodes_to_sweep(facts: Facts, target: Target) -> tuple[list[str], dict[str, str]]:
    """Return those that get a job, and why each other one is left out."""
    own = facts.reservations.get(target.reservation)
    elsewhere = {
        node: f"reserved as {it.name}" for it in of_whole_nodes(facts) for node in it.nodes
    }
    elsewhere |= dict.fromkeys(held_for_maintenance(facts), "held for maintenance")
    inside = set(own.nodes) if own else set()
    chosen, left_out = [], {}
    for name in facts.nodes_of(target.partition):
        node = facts.nodes.get(name)
        if own and name not in inside:
            left_out[name] = f"outside the reservation {own.name}"
        elif not node or "FUTURE" in node.flags:
            left_out[name] = "not shown"
        elif node.is_out_of_service:
            left_out[name] = "out of service"
        elif not own and name in elsewhere:
            left_out[name] = elsewhere[name]
        elif node.is_powered_down and not target.wakes_nodes:
            left_out[name] = POWERED_DOWN
        else:
            chosen.append(name)
    return chosen, left_out


def sweep(slurm: SiteSlurm, nodes: list[str], at_once: int) -> Sweep:
    found, untried = Sweep(), nodes[::-1]
    jobs: dict[str, Job] = {}

    def settled() -> list[str]:
        records = {node: slurm.watch.records[job.id] for node, job in jobs.items()}
        return [
            node
            for node, of_job in records.items()
            if not of_job or any(it.is_final or it.is_held or it.restarts for it in of_job)
        ]

    why_not = f"the sweep stopped after {MAX_FAILURES} nodes had failed"
    while (untried and len(found.failed) < MAX_FAILURES) or jobs:
        while untried and len(jobs) < at_once and len(found.failed) < MAX_FAILURES:
            node = untried.pop()
            try:
                jobs[node] = slurm.submit(label=node, nodelist=node)
            except TooManyJobs as refusal:
                if not jobs:
                    raise LabError(f"the queue is full: {refusal}") from None
                untried.append(node)
                at_once = len(jobs)
            except CheckFailed as refusal:
                if NO_MATCH.search(str(refusal)) and slurm.options.keys() & NARROWING:
                    found.ruled_out.append(node)
                else:
                    found.failed[node] = str(refusal)
        try:
            ended = slurm.wait_until("a job of the sweep ended", settled) if jobs else []
        except StillQueued:
            for node, job in jobs.items():
                found.not_reached[node] = f"still queued, for Slurm's reason {job.record().reason}"
            why_not = "the jobs before theirs stayed queued"
            break
        for node in ended:
            _settle(found, node, jobs.pop(node))
            # A failing Epilog drains the node, and leaves the job COMPLETED.
            if found.ran[-1:] == [node] and (trouble := slurm.trouble_with(node)):
                found.failed[found.ran.pop()] = f"after its job, {trouble}"
    found.not_reached |= dict.fromkeys(reversed(untried), why_not)
    return found


def _settle(found: Sweep, node: str, job: Job) -> None:
    records = job.watch.records[job.id]
    if [run.node for run in job.runs()] == [node] and all(
        it.state == "COMPLETED" for it in records
    ):
        found.ran.append(node)
        return
    if not records:
        found.not_reached[node] = "Slurm forgot the job between two polls"
        return
    record = records[0]
    found.failed[node] = f"{record.state} ({record.reason}), exit code {record.exit_code}"
    if not record.is_final:
        job.cancel()
