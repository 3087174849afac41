"""How one check runs in a lab, on a twin and on a real site: what it needs, and where it goes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import pytest

from slurmlab.slurm.facts import Facts

# In the order in which they run on a site.
Over = Literal[
    "cluster",
    "promises",
    "targets",
    "partitions",
    "reserved partitions",
    "jobs",
    "sweeps",
    "policies",
    "contests",
]


@dataclass(frozen=True)
class Portable:
    """The arguments of the marker `portable`. docs/checks.md describes them."""

    over: Over = "jobs"
    needs: tuple[str, ...] = ()
    # What becomes of the victim, for a check over contests.
    mode: str = ""
    on: tuple[str, ...] = ("lab", "twin", "site")
    jobs: int = 1
    # Starts of a script, counted once for each node.
    starts: int = 1


@dataclass(frozen=True)
class Contest:
    """Two jobs that want one node. Each has sbatch's options."""

    node: str
    victim: Mapping[str, object] = field(default_factory=dict)
    preemptor: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Place:
    name: str
    # A twin's folder. On a site, only the heading under which the check is reported.
    scenario: str
    options: Mapping[str, object] = field(default_factory=dict)
    # Why the check does not apply here, where that is known beforehand.
    skip: str = ""
    # The target, policy, promise or contest.
    subject: Any = None
    # Who stands for the ordinary user, on a twin.
    user: str = "alice"


def portable_of(node: pytest.Item) -> Portable | None:
    marker = node.get_closest_marker("portable")
    return Portable(*marker.args, **marker.kwargs) if marker else None


def place_of(item: pytest.Item) -> Place | None:
    callspec = getattr(item, "callspec", None)
    place: Place | None = callspec.params.get("lab_place") if callspec else None
    return place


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
    "two nodes": _lacks_two_nodes,
    "hold": lambda facts, _: _retries_after_prolog(facts) and "nohold_on_prolog_fail is set",
    "no hold": lambda facts, _: (
        not _retries_after_prolog(facts) and "nohold_on_prolog_fail is not set"
    ),
}


def require_needs(portable: Portable, place: Place, facts: Facts) -> None:
    for need in portable.needs:
        if missing := NEEDS[need](facts, place.options):
            pytest.skip(str(missing))
