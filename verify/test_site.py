"""What is read on a real site, and the jobs that only a site needs."""

import re

import pytest

from slurmlab.core.errors import LabError
from slurmlab.results.secrecy import is_secret
from slurmlab.sites import destination, limits, service
from slurmlab.sites.client import require_room
from slurmlab.sites.snapshot import CHANGES_BY_ITSELF
from slurmlab.sites.sweep import POWERED_DOWN, nodes_to_sweep, sweep
from slurmlab.slurm.ranges import fold

SITE = {"on": ("site",)}
reading = pytest.mark.portable("cluster", **SITE)

# By key: the values, and what is wrong with them.
DANGERS = {
    "AuthType": (r"(auth/)?none", "anyone can claim to be any user"),
    "CredType": (r"(cred/)?none", "anyone can start tasks on a node"),
    "StateSaveLocation": (r"(/var)?/(tmp|run|dev/shm)(/.*)?", "a reboot loses every job"),
    "SlurmdTimeout": (r"0( sec)?", "a dead node is never noticed"),
    "MinJobAge": (r"0( sec)?", "ended jobs are kept until no new one is accepted"),
}
CAUTIONS = {
    "ProctrackType": (r".*/(linuxproc|pgid)", "a job's processes can escape its end"),
    "TaskPlugin": (r"(?!.*cgroup).*", "jobs are not confined to their cores and memory"),
    "ReturnToService": (r"2", "a node that crashed returns to service unexamined"),
    "AccountingStorageEnforce": (r"none", "no limit of an account or a QOS is enforced"),
    "AccountingStorageType": (r".*/none|\(null\)", "no job is on record once it is purged"),
}


def listed(facts_by_node):
    """Such as `n[1-2]: DOWN; n3: DRAIN`."""
    groups = {}
    for node, fact in facts_by_node.items():
        groups.setdefault(fact, []).append(node)
    return "; ".join(f"{fold(nodes)}: {fact}" for fact, nodes in groups.items())


@reading
def test_controllers_answer(lab_bench):
    """The primary controller answers, and so does every backup."""
    ping = lab_bench.facts.ask("scontrol ping")
    states = re.findall(r"Slurmctld\((\S+)\) at (\S+) (?:is|are) (\S+)", ping.stdout)

    if cluster := lab_bench.visit.connection.cluster:
        # It asks that cluster's controller in charge, and prints the local cluster's host names.
        states = [("in charge", f"of {cluster}", state) for _, _, state in states[:1]]

    lab_bench.details["Found"] = ", ".join(" ".join(it) for it in states)
    if not states:
        raise LabError(f"scontrol ping named no controller: {ping.output}")
    silent = [f"{role} {host}" for role, host, state in states if "DOWN" in state]
    if silent:
        pytest.fail(f"no answer from the controller: {', '.join(silent)}")


@pytest.mark.portable("cluster", needs=("accounting",), **SITE)
def test_accounting_answers(lab_bench):
    """slurmdbd answers, and knows this cluster."""
    answer = lab_bench.facts.accounting_answer

    if not answer.ok:
        pytest.fail(f"accounting does not answer: {answer.output}")
    assert lab_bench.facts.config["ClusterName"].lower() in answer.stdout.split()


@pytest.mark.portable("versions", **SITE)
def test_versions_agree(lab_bench, observe):
    """The commands and all daemons are of one version, or of those that were promised."""
    found, promised = lab_bench.visit.versions(), lab_bench.visit.site.expected.versions

    lab_bench.details["Promised"] = " or ".join(promised)
    lab_bench.details["Found"] = ", ".join(f"{it} ({part})" for part, it in found.items())
    observe("versions", set(found.values()))
    allowed = promised or [found["slurmctld"]]
    odd = {
        part: version
        for part, version in found.items()
        if not any(f"{version}.".startswith(f"{it}.") for it in allowed)
    }
    if odd:
        pytest.fail(f"expected Slurm {' or '.join(allowed)}, found {odd}")


@reading
def test_nodes_are_in_service(lab_bench, observe):
    """No node is down, drained, silent or in maintenance, but those that site_expect allows."""
    nodes, expected = lab_bench.facts.nodes, lab_bench.visit.site.expected
    if not nodes:
        raise LabError("the site shows this user no node")
    out = service.unavailable_nodes(lab_bench.facts, lab_bench.visit.site)

    allowed = fold(expected.unavailable_names) or f"at most {expected.unavailable_count}"
    lab_bench.details["Promised"] = f"out of service: {allowed}"
    lab_bench.details["Found"] = (
        f"{len(nodes) - len(out)} of {len(nodes)} in service. {listed(out)}"
    )
    observe("nodes out of service", set(out))
    observe("nodes", fold(nodes))
    for key in ("CPUTot", "RealMemory", "Gres", "AvailableFeatures"):
        observe(f"nodes' {key}", listed({name: it.fields.get(key) for name, it in nodes.items()}))
    unexpected = {name: it for name, it in out.items() if name not in expected.unavailable_names}
    if len(unexpected) > expected.unavailable_count:
        pytest.fail(
            f"out of service: {listed(unexpected)}. If that is meant, promise it under "
            "site_expect's unavailable_nodes, or a reservation under its reservations."
        )


@reading
def test_partitions_take_jobs(lab_bench):
    """Each partition is up and has nodes, and not all nodes are reserved, unless promised."""
    facts, site = lab_bench.facts, lab_bench.visit.site
    closed = service.closed_partitions(facts)
    unexpected = [
        f"{name} has {key}={value}"
        for name, (key, value) in closed.items()
        if not site.expected.names(key, value, "partitions", name)
    ]

    total = len(facts.partitions)
    lab_bench.details["Found"] = f"{total - len(closed)} of {total} take jobs."
    if not total:
        pytest.fail("the site has no partition")
    if unexpected:
        pytest.fail(
            f"partitions that take no jobs: {'; '.join(unexpected)}. If that is meant, promise "
            "that value under site_expect's partitions."
        )
    if names := service.reservations_of_everything(facts, site):
        pytest.fail(
            f"no job can start outside the reservation {', '.join(names)}. If that is meant, "
            "promise its Nodes under site_expect's reservations."
        )


@reading
def test_no_setting_is_dangerous(lab_bench, observe):
    """Lesser risks are noted. A dangerous value passes only if site_expect promises it."""
    facts, expected = lab_bench.facts, lab_bench.visit.site.expected

    def risks(table):
        return {
            key: f"{key}={facts.config[key]}: {harm}."
            for key, (values, harm) in table.items()
            if key in facts.config and re.fullmatch(values, facts.config[key])
        }

    lab_bench.details["Found"] = "\n".join(risks(DANGERS | CAUTIONS).values())
    for key, value in facts.config.items():
        if key not in CHANGES_BY_ITSELF and not is_secret(key, value):
            observe(f"setting {key}", value)
    for name, fields in facts.partitions.items():
        observe(f"settings of the partition {name}", {f"{key}={it}" for key, it in fields.items()})
    dangers = [
        text for key, text in risks(DANGERS).items() if not expected.names(key, facts.config[key])
    ]
    if dangers:
        pytest.fail(" ".join(dangers))


@pytest.mark.portable("promises", **SITE)
def test_promise_is_kept(lab_bench, lab_place, observe):
    """What site_expect says is what Slurm shows."""
    promise = lab_place.subject
    shown = promise.shown(lab_bench.facts)
    if None in shown.values() and lab_bench.facts.hides(promise.kind.rstrip("s")):
        raise LabError(f"{promise.owner} is not shown, and PrivateData may be hiding it")
    words = {
        name: "does not exist" if it is None else it or "nothing" for name, it in shown.items()
    }
    found = listed(words) if promise.kind == "nodes" else "".join(words.values())
    found = "a value that looks secret" if is_secret(promise.key, found) else found

    lab_bench.details.update(Promised=promise.words or "nothing", Found=found)
    observe("value", found)
    if not all(it is not None and promise.holds_for(it) for it in shown.values()):
        pytest.fail(f"{promise.name}: promised {promise.words or 'nothing'}, found {found}")


@pytest.mark.portable("targets", jobs=0, **SITE)
def test_target_would_take_a_job(lab_bench, lab_place):
    """sbatch --test-only accepts the target. If it can preempt, a held job shows where it leads."""
    visit, target = lab_bench.visit, lab_place.subject
    route = visit.route(target)

    done = visit.dry_run(route.target)

    if not done.ok:
        require_room(done.output)
        pytest.fail(f"sbatch --test-only refuses it: {done.output}")
    if route.power:
        job = visit.held_job(target)
        destination.require_placed(job, [target], lab_bench.facts)
        if beyond := limits.exceeded(job, lab_bench.facts, target.partition, visit.user):
            pytest.fail(f"its job is accepted, and would never start: {'; '.join(beyond)}")
        where = destination.describe([job], lab_bench.facts.config["ClusterName"])
        lab_bench.details["Found"] = (
            f"A job was accepted and held in {where}, with the time limit "
            f"{job.fields['TimeLimit']}. It was not let run, since {route.power}."
        )


@pytest.mark.portable("sweeps", **SITE)
def test_every_node_runs_a_job(slurm, lab_bench, observe):
    """Each node of the target that is in service runs a job of its own."""
    site = lab_bench.visit.site
    nodes, left_out = nodes_to_sweep(lab_bench.facts, lab_bench.target)
    if not nodes and POWERED_DOWN in left_out.values():
        pytest.skip(f"its nodes are {POWERED_DOWN}")
    if not nodes:
        raise LabError(f"none of its nodes can take a job. {listed(left_out)}")

    found = sweep(slurm, nodes, site.jobs_at_once)

    total = len(nodes) + len(left_out)
    left_out |= dict.fromkeys(found.ruled_out, "ruled out by the target's options")
    lab_bench.details["Found"] = f"{len(found.ran)} of {total} ran one: {fold(found.ran)}."
    if left_out:
        lab_bench.details["Found"] += f" Left out were {listed(left_out)}."
    observe("nodes that ran a job", fold(found.ran))
    if found.failed:
        pytest.fail(listed(found.failed))
    if found.not_reached or not found.ran:
        raise LabError(listed(found.not_reached) or "the target's options rule out every node")
