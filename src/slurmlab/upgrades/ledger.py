"""The accounts and the QOS that a rehearsal adds, and what Slurm says of them."""

import re
from collections.abc import Mapping
from typing import ClassVar

from slurmlab.jobs.client import Slurm
from slurmlab.jobs.facts import Facts

QOS = "slurmlab-one-job"
# Usage is kept apart, since a running job's would hide that it was lost.
LIMITED_ACCOUNT, USAGE_ACCOUNT = "slurmlab-limit", "slurmlab-usage"
# The columns that every release has.
TABLES = {
    "QOS": "qos format=Name,Priority,Preempt,PreemptMode,Flags,GrpTRES,MaxTRES,MaxWall,MaxJobsPU",
    "associations": "association format=Account,User,Partition,Share,GrpTRES,MaxJobs,MaxWall,QOS",
}


class Ledger:
    # sbatch's options for the jobs of the user bob.
    LIMITED: ClassVar[Mapping[str, str]] = {"account": LIMITED_ACCOUNT, "qos": QOS}
    USAGE: ClassVar[Mapping[str, str]] = {"account": USAGE_ACCOUNT, "qos": "normal"}

    def __init__(self, admin: Slurm, facts: Facts) -> None:
        self._admin = admin
        self._facts = facts

    def open(self) -> dict[str, str]:
        """Add them, and return why each thing that needs them can't be rehearsed here."""
        facts, accounts = self._facts, f"{LIMITED_ACCOUNT},{USAGE_ACCOUNT}"
        if not facts.keeps_accounts:
            reason = "the cluster keeps no accounts"
            return dict.fromkeys(("accounting", "at-qos-limit", "fair-share"), reason)
        # A later step of a longer upgrade finds them there.
        if not self._admin.must("sacctmgr", "--noheader", "show", "qos", QOS):
            for words in (
                f"qos {QOS} MaxJobsPerUser=1",
                f"account {accounts}",
                f"user bob Account={accounts} QOS=normal,{QOS}",
            ):
                self._admin.must("sacctmgr", "--immediate", "add", *words.split())
        self._admin.wait_until("the controller knew the accounts", lambda: "bob" in self._known())
        missing = {}
        if not facts.options("AccountingStorageEnforce") & {"limits", "safe", "all"}:
            missing["at-qos-limit"] = "AccountingStorageEnforce lacks limits"
        if "multifactor" not in facts.config["PriorityType"]:
            missing["fair-share"] = "PriorityType is not priority/multifactor"
        return missing

    def _known(self) -> str:
        words = ("flags=assoc", f"accounts={USAGE_ACCOUNT}", "users=bob")
        return self._admin.must("scontrol", "show", "assoc_mgr", *words)

    def usage(self) -> float:
        """Return the CPU seconds that the controller charges to the job which has ended."""
        found = re.findall(r"UsageRaw/Norm/Efctv=([\d.]+)", self._known())
        return max(map(float, found), default=0)

    def tables(self) -> dict[str, list[str]]:
        """Return the database's rows of QOS and associations."""
        show = ("sacctmgr", "--noheader", "--parsable2", "show")
        return {
            name: sorted(self._admin.must(*show, *words.split()).splitlines())
            for name, words in TABLES.items()
        }

    def job_ids(self) -> set[int]:
        """Return the id of every job in accounting."""
        words = ("--allusers", "--allocations", "--noheader", "--starttime=1970-01-02")
        return set(map(int, self._admin.must("sacct", *words, "--format=JobIDRaw").split()))
