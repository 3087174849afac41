"""What a run would submit, for `accept.yml --check`."""

from typing import NamedTuple

from slurmlab.cluster.cases import Case, Portable
from slurmlab.sites import routes, sweep
from slurmlab.sites.inventory import Preemption
from slurmlab.sites.jobs import Target
from slurmlab.sites.placing import RUNS_JOBS, target_of
from slurmlab.sites.state import SiteState
from slurmlab.slurm.ranges import fold


class PlannedCheck(NamedTuple):
    name: str
    portable: Portable
    case: Case


def plan(state: SiteState, checks: list[PlannedCheck]) -> str:
    """Return the plan as text.

    Its CPU hours are an upper bound: each start is charged with a whole node for its whole limit.
    """
    site = state.site
    cluster = state.facts.config["ClusterName"]
    lines = [f"Plan for {site.name} ({cluster}), as {state.user}, on Slurm {state.client_version}:"]
    all_jobs, all_hours, ways = 0, 0.0, {}
    for name, target in site.targets.items():
        power = routes.forecast(state.admission, target)
        ways[name] = routes.route(site, state.admission, target, power)
        lines += _remarks(state, ways[name])
        all_jobs += routes.needs_held_job(state.admission, target)
    for name, portable, case in checks:
        if case.skip or not (asked := target_of(case)):
            continue
        way = ways[asked.name]
        if not portable.jobs or (way.way == "held" and portable.over in RUNS_JOBS):
            continue
        jobs, hours = _cost(state, portable, case, way.target)
        all_jobs, all_hours = all_jobs + jobs, all_hours + hours
        lines.append(f"  {name}: {jobs} jobs in {asked.partition}, up to {hours:.2f} CPU hours")
    lines += [
        f"Targets: {', '.join(site.targets) or 'none, so the run only reads'}.",
        f"In all, at most {all_jobs} jobs and {all_hours:.2f} CPU hours.",
        f"Up to {site.jobs_at_once} jobs at once, {site.commands_per_minute} commands a minute.",
        "Nothing was submitted.",
    ]
    return "\n".join(lines)


def _remarks(state: SiteState, route: routes.Route) -> list[str]:
    target, remarks = route.target, []
    if route.way == "held":
        return [f"  {target.name}: 1 held job only, since {route.power}. {routes.REMEDY}"]
    if route.way == "reserved":
        remarks.append(f"1 held job, and the others in {target.reservation}, since {route.power}")
    elif routes.needs_held_job(state.admission, target):
        remarks.append("1 held job first, to see whether its default QOS can preempt")
    nodes = [state.facts.nodes.get(it) for it in state.facts.nodes_of(target.partition)]
    if asleep := [it.name for it in nodes if it and it.is_powered_down]:
        remarks.append(f"{fold(asleep)} are powered down, and Slurm may start some for a job")
        if target.sweep:
            fate = "starts them all" if target.wakes_nodes else "leaves them out"
            remarks.append(f"the sweep {fate}")
    return [f"  {target.name}: {'; '.join(remarks)}."] if remarks else []


def _cost(state: SiteState, portable: Portable, case: Case, target: Target) -> tuple[int, float]:
    facts, seconds = state.facts, target.seconds
    if portable.over == "sweeps":
        nodes, _ = sweep.nodes_to_sweep(facts, target)
        return len(nodes), facts.cpus_of(nodes) * seconds / 3600
    if isinstance(case.subject, Preemption):
        seconds = max(seconds, case.subject.preemptor.seconds)
    largest = max((facts.cpus_of([it]) for it in facts.nodes_of(target.partition)), default=0)
    return portable.jobs, portable.starts * largest * seconds / 3600
