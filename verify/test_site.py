"""What is read on a real site, and the jobs that only a site needs."""

import re

import pytest

from slurmlab.errors import LabError
from slurmlab.sites.client import NO_ROOM
from slurmlab.sites.sweep import sweep
from slurmlab.slurm.ranges import fold
from slurmlab.slurm.secrecy import is_secret, without_job_ids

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
CHANGES_BY_ITSELF = ("BOOT_TIME", "HASH_VAL", "NEXT_JOB_ID")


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


@reading
def test_versions_agree(lab_bench, observe):
    """The commands and all daemons are of one version, or of those that were promised."""
    facts, promised = lab_bench.facts, lab_bench.visit.site.expected.versions
    found = {"commands": lab_bench.visit.client_version, "slurmctld": facts.config["SLURM_VERSION"]}
    if facts.keeps_accounts and facts.accounting_answer.ok:
        shown = facts.ask("sacctmgr show config").stdout
        found |= dict(re.findall(r"(slurmdbd)_version\s*= (\S+)", shown.lower()))
    on_nodes = {}
    for name, node in facts.nodes.items():
        on_nodes.setdefault(node.fields.get("Version", ""), []).append(name)
    found |= {fold(names): it for it, names in on_nodes.items() if it[:1].isdigit()}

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
    """No node is down, drained or silent, but those that site_expect allows."""
    nodes, expected = lab_bench.facts.nodes, lab_bench.visit.site.expected
    if not nodes:
        raise LabError("the site shows this user no node")
    out = {
        name: f'{it.state} "{without_job_ids(it.reason)}"'
        for name, it in nodes.items()
        if it.is_out_of_service
    }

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
        pytest.fail(f"out of service: {listed(unexpected)}")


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
    """sbatch --test-only accepts the target's options."""
    done = lab_bench.visit.dry_run(lab_place.subject)

    if not done.ok and NO_ROOM.search(done.output):
        raise LabError(f"the queue is full: {done.output}")
    if not done.ok:
        pytest.fail(f"sbatch --test-only refuses it: {done.output}")


@pytest.mark.portable("sweeps", **SITE)
def test_every_node_runs_a_job(slurm, lab_bench, lab_place, observe):
    """Each node of the target that is in service runs a job of its own."""
    facts = lab_bench.facts
    names = facts.nodes_of(lab_place.subject.partition)
    if reservation := lab_place.options.get("reservation"):
        reserved = set(lab_bench.visit.reserved_nodes(reservation))
        names = [it for it in names if it in reserved]
    usable = [it for it in names if it in facts.nodes and not facts.nodes[it].is_out_of_service]
    if not usable:
        raise LabError("none of its nodes is shown to be in service")

    found = sweep(slurm, usable, lab_bench.visit.site.jobs_at_once)

    lab_bench.details["Found"] = f"{len(found.ran)} of {len(names)} ran one: {fold(found.ran)}"
    if found.ruled_out:
        lab_bench.details["Found"] += f". The target's options rule out {fold(found.ruled_out)}"
    observe("nodes that ran a job", fold(found.ran))
    if found.failed:
        pytest.fail(listed(found.failed))
    if found.not_reached or not found.ran:
        raise LabError(listed(found.not_reached) or "the target's options rule out every node")
