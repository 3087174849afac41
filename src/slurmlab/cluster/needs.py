"""What a portable check may need of a cluster's configuration. Without it, it is skipped."""

from collections.abc import Callable, Mapping

from slurmlab.cluster.cases import Case, Portable
from slurmlab.cluster.skips import NotApplicable
from slurmlab.jobs.facts import Facts


def _lacks_two_nodes(facts: Facts, options: Mapping[str, object]) -> str:
    name = str(options["partition"])
    if len(facts.nodes_of(name)) < 2 or facts.partitions[name]["MaxNodes"] == "1":
        return f"the partition {name} gives no job two nodes"
    if reservation := facts.reservations.get(str(options.get("reservation"))):
        is_binding = not reservation.flags & {"ANY_NODES", "FLEX"}
        if is_binding and len({*reservation.nodes} & {*facts.nodes_of(name)}) < 2:
            return f"the reservation {reservation.name} has no two nodes in the partition {name}"
    return ""


def _retries_after_prolog(facts: Facts) -> bool:
    return facts.scheduler_option("nohold_on_prolog_fail") is not None


def _requeues_on(facts: Facts, code: int) -> bool:
    return str(code) in facts.options("RequeueExit") | facts.options("RequeueExitHold")


# Each gives what is missing, or nothing.
NEEDS: dict[str, Callable[[Facts, Mapping[str, object]], object]] = {
    "accounting": lambda facts, _: not facts.keeps_accounts and "the cluster keeps no accounts",
    "arrays": lambda facts, _: int(facts.config["MaxArraySize"]) < 4 and "MaxArraySize is below 4",
    "requeue": lambda facts, _: facts.config["JobRequeue"] == "0" and "JobRequeue is 0",
    "exit 44": lambda facts, _: _requeues_on(facts, 44) and "exit code 44 requeues a job here",
    "SlurmdTimeout": lambda facts, _: (
        facts.options("SlurmdTimeout") == {"0"} and "SlurmdTimeout is 0, so no dead node is noticed"
    ),
    "two nodes": _lacks_two_nodes,
    "hold": lambda facts, _: _retries_after_prolog(facts) and "nohold_on_prolog_fail is set",
    "no hold": lambda facts, _: (
        not _retries_after_prolog(facts) and "nohold_on_prolog_fail is not set"
    ),
}


def require_needs(portable: Portable, case: Case, facts: Facts) -> None:
    for need in portable.needs:
        if missing := NEEDS[need](facts, case.options):
            raise NotApplicable(str(missing))
