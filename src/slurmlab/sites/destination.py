"""Whether a job went where its target says. A site's own rules may send it anywhere."""

from collections.abc import Iterable

from slurmlab.core.errors import LabError
from slurmlab.jobs.facts import Facts
from slurmlab.sites.jobs import Target
from slurmlab.slurm.ranges import fold
from slurmlab.slurm.records import JobRecord, host_names, names_in
from slurmlab.slurm.values import clock_seconds

# The option of a target, and the field of a job that shows it.
FIELDS = {
    "partition": "Partition",
    "qos": "QOS",
    "account": "Account",
    "reservation": "Reservation",
}


def require_placed(job: JobRecord, targets: Iterable[Target], facts: Facts) -> None:
    """Raise unless the job matches one of the targets. A check of preemption has two."""
    found = {it.name: _differences(job, it, facts) for it in targets}
    name = min(found, key=lambda it: len(found[it]))
    if found[name]:
        raise LabError(
            f"the target {name} was not tested: job {job.id} got {'; '.join(found[name])}. "
            "If the site's rules are meant to do that, give the target options that lead to "
            "it, or name the place where they lead."
        )


def _differences(job: JobRecord, target: Target, facts: Facts) -> list[str]:
    found = []
    for option, key in FIELDS.items():
        # A job that waits may still have a list to choose from.
        asked, shown = str(target.options.get(option, "")), job.fields.get(key, "(null)")
        if asked and not set(names_in(asked.lower())) & set(names_in(shown.lower())):
            found.append(f"the {option} {shown}, not {asked}")
    # The plan's CPU hours, and the end of a job that a killed run leaves, rest on this.
    if not 0 < (clock_seconds(job.fields["TimeLimit"]) or 0) <= target.seconds:
        found.append(f"the time limit {job.fields['TimeLimit']}, not {target.options['time']}")
    cluster = facts.config["ClusterName"]
    if (clusters := job.fields.get("FedViableSiblings", cluster)).lower() != cluster.lower():
        found.append(f"the cluster {clusters}, not {cluster}")
    if job.nodes and not found and not facts.hides("partition"):
        if outside := set(job.nodes) - set(facts.nodes_of(target.partition)):
            found.append(f"the node {fold(outside)}, which was not in {target.partition}")
        if missing := set(host_names(job.fields["ReqNodeList"])) - set(job.nodes):
            found.append(f"the node {fold(job.nodes)}, not {fold(missing)}")
    return found


def describe(jobs: list[JobRecord], cluster: str) -> str:
    """Return a sentence on where these jobs were, for the report."""
    parts = [f"cluster {cluster}"]
    for option, key in FIELDS.items():
        if names := sorted({it for job in jobs for it in names_in(job.fields.get(key, ""))}):
            parts.append(f"{option} {','.join(names)}")
    if nodes := {node for job in jobs for node in job.nodes}:
        parts.append(f"nodes {fold(nodes)}")
    return ", ".join(parts)
