"""Whether a held job is within the limits that would keep it waiting for ever.

Unless a site has EnforcePartLimits and DenyOnLimit, sbatch takes such a job, with --test-only too.
"""

import re
from collections.abc import Iterator

from slurmlab.jobs.facts import Facts, Fields
from slurmlab.slurm.records import JobRecord, names_in
from slurmlab.slurm.values import clock_seconds

# sacctmgr has these names for a QOS, and for an association.
JOB_COUNTS = ("GrpJobs", "MaxJobs", "MaxJobsPA", "MaxJobsPU")
TRES_LIMITS = ("GrpTRES", "MaxTRES", "MaxTRESPA", "MaxTRESPU", "MaxTRESPerNode")
BUDGETS = ("GrpTRESMins", "GrpTRESRunMins", "MaxTRESMins")
SAME_LIMIT = {"MaxJobs": "MaxJobsPU"}
AMOUNT = re.compile(r"([^,=]+)=([\d.]+)([KMGTP]?)")


def exceeded(job: JobRecord, facts: Facts, partition: str, user: str) -> list[str]:
    """Return each limit that the job is beyond, with whose it is."""
    own = facts.partitions[partition]
    qos = facts.qos.get(job.fields["QOS"], {}) if facts.keeps_accounts else {}
    found = [f"{it} of the partition {partition}" for it in _of_partition(job, own, qos)]
    if "limits" not in facts.options("AccountingStorageEnforce"):
        return found
    # Of each limit, the first one that is set counts.
    owners = [(f"the QOS {it.get('Name')}", it) for it in (facts.qos.get(own["QoS"], {}), qos)]
    if "OverPartQOS" in qos.get("Flags", ""):
        owners.reverse()
    associations = facts.associations(user, job.fields["Account"], partition)
    owners += [(f"the account {it.get('Account')}", it) for it in associations]
    is_strict = "safe" in facts.options("AccountingStorageEnforce")
    decided: set[str] = set()
    for owner, limits in owners:
        for key, name, is_beyond in _of_accounting(job, limits, is_strict):
            limit = f"{SAME_LIMIT.get(key, key)} {name}"
            if is_beyond and limit not in decided:
                found.append(f"{key}={limits[key]} of {owner}")
            # The group limits of an account and of all above it hold at once.
            if not (key.startswith("Grp") and "Account" in limits):
                decided.add(limit)
    return list(dict.fromkeys(found))


def _is_longer(job: JobRecord, limit: str) -> bool:
    """Return whether the job needs more time than the limit.

    With --time-min, Slurm shortens a job until it fits.
    """
    least = clock_seconds(job.fields["TimeMin"]) or clock_seconds(job.fields["TimeLimit"]) or 0
    most = clock_seconds(limit)
    return most is not None and least > most


def _of_partition(job: JobRecord, partition: Fields, qos: Fields) -> Iterator[str]:
    lifted = qos.get("Flags", "")
    nodes = int(job.fields["NumNodes"].partition("-")[0])
    tests = {
        "State": partition["State"] != "UP",
        "MaxTime": _is_longer(job, partition["MaxTime"]) and "PartitionTimeLimit" not in lifted,
        "MinNodes": nodes < int(partition["MinNodes"]) and "PartitionMinNodes" not in lifted,
    }
    # An account that AllowAccounts does not name may be a child of one that it does.
    for key, field in (("DenyAccounts", "Account"), ("DenyQos", "QOS")):
        tests[key] = job.fields[field] in names_in(partition.get(key, "").lower())
    allowed = names_in(partition.get("AllowQos", "ALL").lower())
    tests["AllowQos"] = not {"all", job.fields["QOS"]} & set(allowed)
    return (f"{key}={partition[key]}" for key, is_beyond in tests.items() if is_beyond)


def _of_accounting(
    job: JobRecord, limits: Fields, is_strict: bool
) -> Iterator[tuple[str, str, bool]]:
    """Yield each limit that is set: its key, its resource, and whether the job is beyond it."""
    asked = _amounts(job.fields.get("ReqTRES") or job.fields["TRES"])
    if limits.get("MaxWall"):
        yield "MaxWall", "", _is_longer(job, limits["MaxWall"])
    for key in filter(limits.get, JOB_COUNTS):
        yield key, "", limits[key] == "0"
    for key in TRES_LIMITS:
        for name, most in _amounts(limits.get(key, "")).items():
            yield key, name, asked.get(name, 0) > most
    minutes = (clock_seconds(job.fields["TimeLimit"]) or 0) / 60
    for key in BUDGETS:
        for name, most in _amounts(limits.get(key, "")).items():
            # Without `safe`, a job starts as long as anything is left of a budget.
            is_too_much = (is_strict or "Run" in key) and asked.get(name, 0) * minutes > most
            yield key, name, is_too_much or (not most and name in asked)
    for name, least in _amounts(limits.get("MinTRES", "")).items():
        yield "MinTRES", name, asked.get(name, 0) < least


def _amounts(tres: str) -> dict[str, float]:
    return {
        name: float(number) * 1024 ** ("KMGTP".index(unit) - 1 if unit else 0)
        for name, number, unit in AMOUNT.findall(tres)
    }
