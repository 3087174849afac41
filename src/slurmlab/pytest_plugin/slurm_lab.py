"""The fixture `slurm_lab`: a running cluster for another project's tests. See docs/fixture.md."""

import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from slurmlab.core.errors import InputError
from slurmlab.jobs.facts import Facts
from slurmlab.jobs.gates import Gate
from slurmlab.jobs.job import Job
from slurmlab.lab import access
from slurmlab.lab.context import LabContext
from slurmlab.slurm.preemption import Entrant
from slurmlab.slurm.records import JobRecord


class SlurmLab:
    def __init__(self, context: LabContext) -> None:
        self._context = context
        self._faults = context.faults()
        # The tool under test has the host's time, and must not be surprised by a jump.
        context.stop_skipping()
        self.clock = context.clock
        self.apply = context.apply
        self.version = context.lab.version
        self.slurm = context.slurm(access.tools_user(context.lab))
        self.admin = context.slurm("root")
        self.ssh_host = access.ssh_alias(context.lab)

    @cached_property
    def ssh_config(self) -> Path:
        return access.ssh_config(self._context.lab)

    @cached_property
    def commands(self) -> Path:
        return access.commands_folder(self._context.lab)

    def submit(self, script: str = "true", **options: object) -> Job:
        return self.slurm.submit(script, "", **options)

    def gate(self) -> Gate:
        return self._context.gate()

    def job(self, job_id: int | str) -> Job:
        """Follow a job, array or heterogeneous job that the tool under test submitted."""
        match = re.fullmatch(r"([0-9]+)(;\S+)?", str(job_id).strip())
        if not match:
            raise InputError(f"{job_id!r} is not the id of a job, or of a whole array")
        watch = self._context.watch
        watch.labels.setdefault(int(match[1]), f"job{len(watch.labels) + 1}")
        watch.poll()
        return Job(int(match[1]), "", "", self.admin, watch)

    def preempt(self, job: Job | int | str) -> Job:
        """Take a job's nodes with one of higher priority, which it returns.

        Of an array or a heterogeneous job, it takes the nodes of one running part.
        """
        victim = job if isinstance(job, Job) else self.job(job)
        before = victim.wait_for_any("reach RUNNING", lambda it: it.state == "RUNNING")
        whole_nodes = {"nodelist": ",".join(before.nodes), "nodes": len(before.nodes)}
        user, options = self._outranking(before)
        preemptor = self._context.slurm(user).submit(
            "true", "preemptor", exclusive=True, **whole_nodes | options
        )

        def is_preempted(record: JobRecord) -> object:
            if record.id != before.id:
                return False
            has_moved = record.restarts > before.restarts or record.state == "SUSPENDED"
            # A suspension may be over before it is seen, but it leaves its time.
            was_suspended = record.time("SuspendTime") != before.time("SuspendTime")
            return has_moved or record.time("PreemptTime") or was_suspended

        victim.wait_for_any("get preempted", is_preempted)
        return preemptor

    def _outranking(self, victim: JobRecord) -> tuple[str, dict[str, object]]:
        """Return the user who submits the preemptor, and its options."""
        rules = Facts(self.admin).preemption
        own = Entrant(victim.fields["Partition"], victim.fields["QOS"])
        if rules.goes_by_qos:
            for name in (it for it in rules.qos if rules.outranks(Entrant(qos=it), own)):
                user, account = self._holder_of(name)
                return user, {"qos": name, "account": account, "partition": own.partition}
        else:
            top = max(rules.partitions, key=rules.tier)
            if rules.fate(own) != "OFF" and rules.outranks(Entrant(top), own):
                return "root", {"partition": top}
        raise InputError(
            f"nothing here can preempt job {victim.id}. Use a scenario such as preempt-requeue."
        )

    def _holder_of(self, qos: str) -> tuple[str, str | None]:
        """Return a user and an account that have this QOS.

        Where QOS are enforced, even root needs such an association.
        """
        listing = self.admin.must("sacctmgr", "-nP", "show", "assoc", "format=user,account,qos")
        rows = (line.split("|") for line in listing.splitlines())
        holders = ((user, account) for user, account, own in rows if user and qos in own.split(","))
        return next(holders, ("root", None))

    def fail_node(self, node: str) -> Callable[[], None]:
        """Return a function that brings it back."""
        return self._faults.fail_node(node)

    def stop(self, daemon: str) -> Callable[[], None]:
        """Stop slurmctld or slurmdbd, and return a function that starts it again."""
        return self._faults.stop(daemon)
