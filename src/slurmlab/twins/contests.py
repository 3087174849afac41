"""The pairs of jobs with which preemption is checked on a twin."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from slurmlab.cluster.cases import Case, PreemptionPair
from slurmlab.cluster.clock import MAX_REAL_SECONDS
from slurmlab.lab.timers import SPARE_SECONDS
from slurmlab.slurm.preemption import Entrant, Rules, number
from slurmlab.slurm.settings import merge
from slurmlab.slurm.values import clock_seconds, meaning
from slurmlab.twins import jobs
from slurmlab.twins.accounts import names
from slurmlab.twins.partitions import Partitions
from slurmlab.twins.qos import value_of

# The clock skips a grace and an exempt time, but not the turns of two jobs under GANG.
MAX_TURN_SECONDS = 120
# A QOS is tried in this many of the partitions that allow it, so that large sites stay quick.
PARTITIONS_PER_QOS = 4


@dataclass(frozen=True)
class Pair:
    victim: Entrant
    rival: Entrant
    # What should become of the victim.
    fate: str
    grace: int
    # Pairs of one kind would show the same, so only one of them is checked.
    kind: tuple[object, ...]


def contests(partitions: Partitions, mode: str) -> list[Case]:
    """Return one pair of each kind whose victim should meet the fate `mode`."""
    conf = merge([partitions.twin.scenario.slurm_conf, partitions.twin.overlay])
    if gap := partitions.twin.record.gaps.get("preemption"):
        return [Case("any", partitions.folder, skip=gap)] if mode == "OFF" else []
    if not meaning("PreemptType", conf.get("PreemptType", "")):
        return []
    rules = Rules(conf, partitions.settings, partitions.all_qos)
    find = _pairs_by_qos if rules.goes_by_qos else _pairs_by_tier
    chosen: dict[object, Case] = {}
    for pair in find(partitions, rules):
        earlier = chosen.get(pair.kind)
        if pair.fate == mode and (not earlier or earlier.skip):
            case = _case(partitions, conf, pair)
            if case and not (earlier and case.skip):
                chosen[pair.kind] = case
    return list(chosen.values())


def _pairs_by_tier(partitions: Partitions, rules: Rules) -> Iterator[Pair]:
    for victim, rival in itertools.permutations(map(Entrant, partitions.by_preference), 2):
        fate = rules.fate(victim)
        grace = number(partitions.settings[victim.partition].get("GraceTime", "0"))
        kind = (rules.tier(victim.partition), rules.tier(rival.partition), fate, grace)
        yield Pair(victim, rival, fate if rules.outranks(rival, victim) else "OFF", grace, kind)


def _pairs_by_qos(partitions: Partitions, rules: Rules) -> Iterator[Pair]:
    homes = {
        name: [it for it in partitions.by_preference if jobs.allows(partitions.settings[it], name)]
        for name in partitions.known_qos
    }
    open_to = {name: set(it) for name, it in homes.items()}
    prey = {it: rules.prey(it) for it in homes}
    fates = {it: rules.fate(Entrant(qos=it)) for it in homes}
    for victim, rival in itertools.permutations(homes, 2):
        grace = number(value_of(partitions.all_qos[victim], "GraceTime") or "0")
        is_named = victim in prey[rival]
        fate = fates[victim] if is_named else "OFF"
        kind = (fate, grace) if is_named else ("only the other way", rival in prey[victim])
        shared = [(it, it) for it in homes[victim] if it in open_to[rival]]
        apart = list(itertools.product(*(homes[it][:PARTITIONS_PER_QOS] for it in (victim, rival))))
        # Under GANG, a job is suspended while one of a higher tier has its cores.
        upward = [it for it in apart if rules.tier(it[0]) < rules.tier(it[1])]
        if fate == "SUSPEND":
            # In one partition the two jobs take turns, which takes longer to see.
            both = [*upward, *shared[:PARTITIONS_PER_QOS]]
        else:
            level = [it for it in apart if rules.tier(it[0]) == rules.tier(it[1])]
            both = [*shared[:PARTITIONS_PER_QOS], *upward, *level]
        for low, high in both:
            yield Pair(Entrant(low, victim), Entrant(high, rival), fate, grace, kind)


def _case(partitions: Partitions, conf: dict[str, str], pair: Pair) -> Case | None:
    both = (pair.victim, pair.rival)
    first, second = (partitions.nodes[it.partition] for it in both)
    node = min((it for it in first if it in second), key=partitions.cpus, default=None)
    if not node:
        return None
    victim, rival = (_options(partitions, it) | {"nodelist": node} for it in both)
    delay = _delay(partitions, conf, pair, victim)
    if delay > MAX_REAL_SECONDS:
        # The victim must outlast the time that is skipped.
        own, minutes = partitions.settings[pair.victim.partition], jobs.MINUTES + delay // 60 + 1
        victim["time"] = jobs.fitting_options(own, victim, partitions.all_qos, minutes)["time"]
    contest = PreemptionPair(node, victim, rival)
    name = "-by-".join(it.qos or it.partition for it in both)
    skip = _why_no_room(partitions, contest) or _why_no_answer(partitions, conf, pair, victim)
    if delay > MAX_REAL_SECONDS and 60 * int(str(victim["time"])) < delay + SPARE_SECONDS + 60:
        skip = skip or f"GraceTime and PreemptExemptTime take {delay} s, and no job may run so long"
    return Case(name, partitions.folder, {}, skip, contest, seconds=delay)


def _exempt_seconds(
    partitions: Partitions, conf: dict[str, str], pair: Pair, victim: dict[str, object]
) -> int:
    own = partitions.settings[pair.victim.partition]
    limits = (*jobs.applicable_qos(own, victim, partitions.all_qos).values(), conf)
    return max(clock_seconds(value_of(it, "PreemptExemptTime")) or 0 for it in limits)


def _delay(
    partitions: Partitions, conf: dict[str, str], pair: Pair, victim: dict[str, object]
) -> int:
    """Return the seconds for which the victim is safe, once its rival has come."""
    has_grace = "suspend_grace_time" in conf.get("PreemptParameters", "").lower()
    if pair.fate == "OFF" or (pair.fate == "SUSPEND" and not has_grace):
        return 0
    return pair.grace + _exempt_seconds(partitions, conf, pair, victim)


def _options(partitions: Partitions, entrant: Entrant) -> dict[str, object]:
    options = partitions.options(entrant.partition)
    if not entrant.qos:
        return options
    options = options | {"qos": entrant.qos}
    own = partitions.settings[entrant.partition]
    return options | jobs.fitting_options(own, options, partitions.all_qos)


def _why_no_room(partitions: Partitions, contest: PreemptionPair) -> str:
    """Explain why one of the two jobs can't have the whole node; else return an empty text."""
    cpus = partitions.cpus(contest.node)
    for options in map(dict, (contest.victim, contest.preemptor)):
        name = str(options["partition"])
        if reason := partitions.why_not(name):
            return reason
        if jobs.is_large(options):
            return f"MinNodes or MinTRES does not let a job in {name} have just one node"
        if limit := partitions.low_limit(name, options, cpus=cpus):
            return f"no job can have all of {contest.node}: {limit}"
        own = partitions.settings[name]
        for key in ("MaxCPUsPerNode", "MaxCPUsPerSocket"):
            if own.get(key, "").isdigit() and int(own[key]) < cpus:
                return f"no job can have all of {contest.node}: {name} has {key}={own[key]}"
    return ""


def _why_no_answer(
    partitions: Partitions, conf: dict[str, str], pair: Pair, victim: dict[str, object]
) -> str:
    """Explain why the victim's fate can't be foretold, or would take too long. Else it is empty."""
    both = [partitions.settings[it.partition] for it in (pair.victim, pair.rival)]
    sharing = (it.get("OverSubscribe") or it.get("Shared", "") for it in both)
    forced = [it for it in map(str.upper, sharing) if it.startswith("FORCE")]
    if pair.fate == "OFF":
        if _exempt_seconds(partitions, conf, pair, victim):
            return "PreemptExemptTime would protect the first job in any case"
        return "OverSubscribe=FORCE lets both jobs run" if forced else ""
    parameters = conf.get("PreemptParameters", "").lower()
    rival_mode = value_of(partitions.all_qos.get(pair.rival.qos, {}), "PreemptMode")
    modes = names(f"{conf.get('PreemptMode', '')},{rival_mode}")
    if "priority" in modes or "min_exempt_priority" in parameters:
        return "preemption here depends on the jobs' priorities, which are not the site's"
    if pair.fate == "SUSPEND" and pair.victim.partition == pair.rival.partition:
        if set(forced) - {"FORCE:1"}:
            return "OverSubscribe=FORCE makes the two jobs take turns, with or without preemption"
        if (delay := 2 * int(conf.get("SchedulerTimeSlice", 30))) > MAX_TURN_SECONDS:
            return f"SchedulerTimeSlice would keep the check waiting for {delay} s"
    return ""
