"""What the limits of a QOS or an account mean for the jobs that checks submit."""

import re
from collections.abc import Iterable, Mapping

from slurmlab.core.shapes import options_of
from slurmlab.slurm.values import clock_seconds

Limits = Mapping[str, str]

# The twin's own QOS. The second may preempt the first.
STAND_IN, URGENT_STAND_IN = "standin", "standin-urgent"
# The most jobs that a check has in the queue at once, counting each task of an array.
MAX_SUBMITTED = 4
SBATCH_OPTIONS = {"cpu": "ntasks", "mem": "mem", "node": "nodes"}


def value_of(limits: Limits, key: str) -> str:
    return next((it for name, it in limits.items() if name.lower() == key.lower()), "")


def obstacle(limits: Limits, submitted: int = 1, nodes: int = 1, cpus: int = 1) -> str:
    """Return the limit that is too low for so many jobs, or for a job of this size."""
    needed = {"node": nodes, "cpu": max(cpus, nodes)}
    for key, value in limits.items():
        if re.match("(?i)(Grp|Max)Submit", key):
            is_low = _is_below(value, submitted)
        elif re.fullmatch("(?i)(Grp|Max)Jobs(P[UA]|PerUser|PerAccount)?", key):
            is_low = _is_below(value, 1)
        elif re.match("(?i)(Grp|Max)TRES(?!Min|Run)", key):
            is_low = any(_is_below(_amounts(value).get(it, ""), n) for it, n in needed.items())
        else:
            is_low = key.lower() == "flags" and "requiresreservation" in value.lower()
        if is_low:
            return f"{key}={value}"
    return ""


def longest_seconds(all_limits: Iterable[Limits]) -> list[int]:
    walls = (value_of(it, key) for it in all_limits for key in ("MaxWall", "GrpWall"))
    return [seconds for it in walls if (seconds := clock_seconds(it))]


def least_options(limits: Limits) -> dict[str, str]:
    """Return sbatch's options for the smallest job that MinTRES lets in."""
    least = _amounts(value_of(limits, "MinTRES"))
    options = {SBATCH_OPTIONS[it]: n for it, n in least.items() if it in SBATCH_OPTIONS}
    gres = [f"{it.removeprefix('gres/')}:{n}" for it, n in least.items() if it.startswith("gres/")]
    larger = {key: it for key, it in options.items() if it != "1"}
    return larger | ({"gres": ",".join(gres)} if gres else {})


def _amounts(tres: str) -> dict[str, str]:
    return {name.lower(): n for name, _, n in (it.partition("=") for it in options_of(tres))}


def _is_below(limit: str, needed: int) -> bool:
    return limit.isdigit() and int(limit) < needed
