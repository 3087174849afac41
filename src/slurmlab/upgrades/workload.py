"""Fills a cluster with what an upgrade must carry through, and lets it finish afterwards.

The cluster's configuration stays the user's. What it does not allow is noted as missing.
"""

import contextlib
import shlex
from collections.abc import Callable, Mapping
from functools import partial

from slurmlab.cluster.skips import NotApplicable
from slurmlab.core.errors import CheckFailed, LabError
from slurmlab.jobs.client import Slurm
from slurmlab.jobs.facts import Facts
from slurmlab.jobs.gates import Gate
from slurmlab.jobs.job import Job
from slurmlab.slurm.records import JobRecord, Run, parse_fields
from slurmlab.upgrades import endings
from slurmlab.upgrades.ledger import Ledger
from slurmlab.upgrades.room import MIN_GRACE_SECONDS, find_contest, find_room

RESERVATION, DRAIN_REASON = "slurmlab-upgrade", "drained before the upgrade"
# The host whose daemon is down when each of these jobs ends, and the job's exit code.
ENDINGS = {
    "ends-without-slurmdbd": ("db", 11),
    "ends-without-slurmctld": ("ctl", 12),
    "ends-without-slurmd": ("$(uname -n)", 13),
}
# A reservation takes a core before any job has one, so a smaller cluster gets none.
MIN_CPUS_TO_RESERVE = 8
MORE_ROOM = "If it lacks room, raise lab_nodes or lab_site_nodes"
# A pending job that shows one of these has not been turned down by a scheduler yet.
UNDECIDED = {"None", "Prolog", "Reservation"}


class Workload:
    def __init__(
        self, slurm_as: Callable[[str], Slurm], folder: str, options: Mapping[str, object]
    ) -> None:
        self._alice, self._bob, self._admin = map(slurm_as, ("alice", "bob", "root"))
        self._watch, self._folder = self._admin.watch, folder
        self.facts = Facts(self._admin)
        self.room = find_room(self.facts, options)
        self._alice.options = self._bob.options = self.room.options
        self.ledger = Ledger(self._admin, self.facts)
        self.jobs: dict[str, Job] = {}
        # Why something could not be made here, by its name.
        self.missing: dict[str, str] = {}
        # The jobs' records once all was in place.
        self.before: dict[str, list[JobRecord]] = {}
        # The nodes on which a CPU was left free for new jobs.
        self.free_nodes: list[str] = []
        self._gate, self._array_gate, self._early_gate = (
            Gate(self._admin.shell, self._watch.history, folder, 0.25) for _ in range(3)
        )

    def job(self, name: str) -> Job:
        self.require(name)
        return self.jobs[name]

    def require(self, name: str) -> None:
        if name in self.missing:
            raise NotApplicable(f"{name} was not rehearsed: {self.missing[name]}")

    def fill(self) -> None:
        endings.prepare(self._admin.shell)
        self._admin.wait_until("the queue was empty", lambda: not self._admin.must("squeue", "-h"))
        self.missing |= self.ledger.open()
        self._submit_running_jobs()
        self._await_starts()
        if "running" in self.missing:
            raise LabError(f"no job runs here, so nothing can be shown: {self.missing['running']}")
        self._lift_time_limits()
        self._submit_waiting_jobs()
        self._bring_into_their_states()
        self._watch.poll()
        self.before = {name: self._watch.records[it.id] for name, it in self.jobs.items()}

    def let_finish(self) -> None:
        """Take every hold off. Slurm may refuse that for a job that it has lost."""
        ids = {name: it.id for name, it in self.jobs.items()}
        for name, verb in (("suspended", "resume"), ("held", "release"), ("requeued", "release")):
            if name in ids:
                self._admin.run("scontrol", verb, ids[name])
        if "requeued" in ids:
            self._admin.run("scontrol", "update", f"JobId={ids['requeued']}", "StartTime=now")
        if self.room.spare:
            self._admin.run("scontrol", "update", f"NodeName={self.room.spare}", "State=RESUME")
        self._gate.open()
        self._array_gate.open()
        if "reserved" in self.jobs:
            with contextlib.suppress(CheckFailed):
                self.jobs["reserved"].wait_for_end()
        # The pending job may need the whole of the reservation's node.
        self._admin.run("scontrol", "delete", f"ReservationName={RESERVATION}")

    def reservations(self) -> dict[str, list[str]]:
        """Return what each reservation promises, by its name."""
        found = parse_fields(self._admin.must("scontrol", "show", "reservation"), "ReservationName")
        keys = ("StartTime", "EndTime", "Nodes", "CoreCnt", "Users", "Accounts", "State")
        return {it["ReservationName"]: [f"{key}={it[key]}" for key in keys] for it in found}

    def _submit(
        self, name: str, script: str = "true", user: str = "", /, **options: object
    ) -> None:
        if name in self.missing:
            return
        slurm = self._bob if user == "bob" else self._alice
        array = options.pop("array", None)
        submit = partial(slurm.submit_array, str(array)) if array else slurm.submit
        try:
            self.jobs[name] = submit(script, name, **options)
        except CheckFailed as refusal:
            self.missing[name] = str(refusal)

    def _submit_running_jobs(self) -> None:
        """Submit them in the order of their importance, since a small cluster won't hold all."""
        gate, early, nodes = self._gate.wait, self._early_gate.wait, self.room.nodes
        self._reserve()
        self._submit("running", f"echo before; {gate}; echo after")
        for node in nodes[:2]:
            self._submit(f"room-on-{node}", early, nodelist=node)
        task = shlex.quote(f"echo before; {gate}; echo after $SLURM_NODEID")
        if len(nodes) < 2:
            self.missing["two-node-step"] = "the partition has only one node"
        self._submit("two-node-step", f"srun bash -c {task}", nodes=2, ntasks_per_node=1)
        for name, (host, status) in ENDINGS.items():
            self._submit(name, endings.script(host, status))
        self._start_interactive_job(f"echo before; {gate}; echo after; exit 14")
        self._submit("suspended", gate)
        self._submit("requeued", gate, requeue=True)
        self._submit("reserved", gate, reservation=RESERVATION)
        self._submit("fair-share", early, "bob", **self.ledger.USAGE)
        self._submit("at-qos-limit", gate, "bob", **self.ledger.LIMITED)
        self._submit("array", self._array_gate.wait, array="0-7%2")
        if contest := find_contest(self.facts, self.room.spare):
            self._submit(
                "victim", f"trap 'echo warned' TERM; echo before; {gate}", **contest.victim
            )
        else:
            self.missing["victim"] = (
                "it needs preemption by partition on a node that the other jobs leave alone, "
                f"with a GraceTime of at least {MIN_GRACE_SECONDS}"
            )

    def _reserve(self) -> None:
        if self.room.cpus < MIN_CPUS_TO_RESERVE:
            self.missing["reserved"] = f"the partition has fewer than {MIN_CPUS_TO_RESERVE} CPUs"
            return
        words = ["Users=alice", "StartTime=now", "Duration=2-0", "CoreCnt=1"]
        name, node = f"ReservationName={RESERVATION}", f"Nodes={self.room.nodes[-1]}"
        if not (done := self._admin.ask("scontrol", "create", name, node, *words)).ok:
            self.missing["reserved"] = f"Slurm refuses a reservation of one core: {done.output}"

    def _start_interactive_job(self, script: str) -> None:
        """Leave an srun waiting on the login host, as in a user's terminal."""
        try:
            self.jobs["interactive"] = self._alice.start_srun(script, "interactive")
        except CheckFailed as refusal:
            self.missing["interactive"] = str(refusal)

    def _await_starts(self) -> None:
        """Wait until each job's script runs. A job that a scheduler has turned down is given up."""

        def are_decided() -> bool:
            listing = self._admin.shell.must(f"cat {self._folder}/job-*/runs")
            started = {it.job_id for it in Run.parse_all(listing)}
            for name, job in list(self.jobs.items()):
                records = self._watch.records[job.id]
                if started.isdisjoint(it.id for it in records):
                    if all(it.state == "PENDING" and it.reason not in UNDECIDED for it in records):
                        self._give_up(
                            name, f"its job does not start ({records[0].reason}). {MORE_ROOM}"
                        )
                    else:
                        return False
            return True

        self._admin.wait_until("each job had started", are_decided)
        for name, lines in (("two-node-step", 2), ("victim", 1)):
            if job := self.jobs.get(name):
                has_begun = partial(_has_printed, job, "before", lines)
                job.wait_for_any("begin its work", has_begun)

    def _give_up(self, name: str, why: str) -> None:
        self.missing[name] = why
        self.jobs.pop(name).cancel()

    def _lift_time_limits(self) -> None:
        """Give the running jobs a day, as only an admin can. The requeued one must start again."""
        others = (it for name, it in self.jobs.items() if name not in ("array", "requeued"))
        ids = ",".join(str(it.id) for it in others)
        self._admin.must("scontrol", "update", f"JobId={ids}", "TimeLimit=1-0")

    def _submit_waiting_jobs(self) -> None:
        self._submit("held", hold=True)
        self._submit("dependent", "echo ran", dependency=f"afterok:{self.jobs['running'].id}")
        if contest := find_contest(self.facts, self.room.spare):
            self._submit("preemptor", **contest.preemptor)
        for name, cause in (("preemptor", "victim"), ("over-qos-limit", "at-qos-limit")):
            if cause in self.missing:
                self.missing[name] = self.missing[cause]
        self._submit("over-qos-limit", "true", "bob", **self.ledger.LIMITED)

    def _bring_into_their_states(self) -> None:
        jobs, admin = self.jobs, self._admin
        for name, verb in (("suspended", "suspend"), ("requeued", "requeuehold")):
            if name in jobs and not (done := admin.ask("scontrol", verb, jobs[name].id)).ok:
                self._give_up(name, f"Slurm refuses to {verb} a job: {done.output}")
        if "array" in jobs:
            self._run_half_of_the_array(jobs["array"])
        if "preemptor" in jobs:
            jobs["victim"].wait_for_preemption()
        if "requeued" in jobs:
            jobs["requeued"].wait_until("wait again", lambda it: it.is_held)
        if "fair-share" in jobs:
            jobs["fair-share"].wait_until(
                "run for 2 s", lambda it: it.fields["RunTime"] > "00:00:01"
            )
        self._end_early_jobs()
        # It goes last, and stays last, or the scheduler would keep the free CPUs for it.
        self._submit(
            "pending", exclusive=True, nodelist=jobs["running"].record().nodes, nice=10_000
        )
        if self.room.spare:
            node, reason = f"NodeName={self.room.spare}", f"Reason={DRAIN_REASON}"
            admin.must("scontrol", "update", node, "State=DRAIN", reason)
        else:
            self.missing["drained-node"] = "the jobs need every node. Give the cluster a third"
        for name in jobs.keys() & {"pending", "over-qos-limit"}:
            record = jobs[name].wait_until("meet the scheduler", _is_decided)
            if record.state != "PENDING":
                self._give_up(name, "Slurm starts the job that should wait")

    def _run_half_of_the_array(self, array: Job) -> None:
        def has_stopped_moving() -> list[JobRecord] | None:
            records = self._watch.records[array.id]
            running = [it for it in records if it.state == "RUNNING"]
            is_half_done = sum(it.is_final for it in records) == 4
            has_begun = len(array.runs()) == 4 + len(running)
            waits = any(it.state == "PENDING" and it.reason not in UNDECIDED for it in records)
            return running if is_half_done and has_begun and waits else None

        self._array_gate.open(0, 1, 2, 3)
        for task in self._admin.wait_until("half of the array had run", has_stopped_moving):
            name = f"JobId={array.id}_{task.tasks}"
            self._admin.must("scontrol", "update", name, "TimeLimit=1-0")

    def _end_early_jobs(self) -> None:
        self._early_gate.open()
        for node in self.room.nodes[:2]:
            self.missing.pop(f"room-on-{node}", None)
            if job := self.jobs.pop(f"room-on-{node}", None):
                job.wait_for("COMPLETED")
                self.free_nodes.append(node)
        if "fair-share" in self.jobs:
            self.jobs["fair-share"].wait_for("COMPLETED")
            if not self.ledger.usage():
                self.missing["fair-share"] = "under these settings, Slurm charged the job no usage"


def _has_printed(job: Job, line: str, times: int, _record: JobRecord) -> bool:
    return job.output().splitlines().count(line) == times


def _is_decided(record: JobRecord) -> bool:
    return record.state != "PENDING" or record.reason not in UNDECIDED
