"""Slurm as a check sees it on a real site. Every job passes the guards here."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta

from slurmlab.cluster.skips import NotApplicable
from slurmlab.core.clock import HOST_CLOCK
from slurmlab.core.errors import InputError, LabError
from slurmlab.core.shell import DEFAULT_TIMEOUT, Completed
from slurmlab.jobs.client import Slurm
from slurmlab.jobs.commands import option_words, require_answer
from slurmlab.jobs.job import Job
from slurmlab.sites import readonly
from slurmlab.sites.admission import Admission, refusing
from slurmlab.sites.destination import require_placed
from slurmlab.sites.jobs import Target
from slurmlab.sites.run_folder import RunFolder
from slurmlab.sites.service import state_of
from slurmlab.sites.watch import SiteWatch
from slurmlab.slurm.records import JobRecord, NodeRecord

NO_ROOM = re.compile(r"(Max|Grp)(Submit|Jobs)|temporarily (unable|unavailable)")
SUBMIT_LIMIT = re.compile(r"\w*(Max|Grp)Submit\w*")
# Either keeps a job from starting. A site's rules can undo a hold, by giving the job a priority.
LATCHES: dict[str, object] = {"hold": True, "begin": "now+104weeks"}
# Slurm plans a start a year off behind jobs with no time limit. Only the latch puts it later.
FAR_OFF = timedelta(weeks=78)


class TooManyJobs(NotApplicable):
    """The target takes one job, and not as many at once as the check needs."""


@dataclass(frozen=True)
class Allowance:
    """What one check may submit."""

    run_folder: RunFolder
    admission: Admission
    # Where its jobs may run. With none, they may only be looked at.
    targets: list[Target]
    jobs: int
    # Gets the reason why no target should have a further job.
    halt: Callable[[str], None]


class SiteSlurm(Slurm):
    watch: SiteWatch

    def __init__(
        self, watch: SiteWatch, allowance: Allowance | None, options: Mapping[str, object]
    ) -> None:
        folder = allowance.run_folder.folder if allowance else ""
        super().__init__(watch.own.shell, watch, folder, options)
        self._given_allowance = allowance
        self._began = HOST_CLOCK.now()
        # Of each job that is latched, the start that the check asked for.
        self._latched: dict[int, object] = {}
        # Of each job that can preempt, the nodes that it can reach.
        self._confined: dict[int, list[str]] = {}
        watch.after_look = self._give_way

    @property
    def _allowance(self) -> Allowance:
        if not self._given_allowance:
            raise InputError('a check over "cluster" or "promises" only reads')
        return self._given_allowance

    def run(self, *words: object, timeout: float = DEFAULT_TIMEOUT) -> Completed:
        readonly.require_reading(words)
        return super().run(*words, timeout=timeout)

    def refusal(self, script: str = "true", **options: object) -> str:
        # If Slurm takes the job after all, it must not run.
        return super().refusal(script, **options | {"hold": True})

    def _name_for(self, label: str) -> str:
        return self._allowance.run_folder.mark

    def _sbatch(
        self, kind: type[Job], script: str, label: str, options: Mapping[str, object]
    ) -> tuple[Completed, str]:
        readonly.require_contained(script, self.options | dict(options))
        if len(self.watch.own.ids) >= self._allowance.jobs:
            raise InputError("the check submits more jobs than its marker, and so the plan, says")
        return super()._sbatch(kind, script, label, options)

    def _run_sbatch(self, folder: str, options: Mapping[str, object], script: bytes) -> Completed:
        admission, is_held = self._allowance.admission, bool(options.get("hold"))
        is_latched = is_held or not self._allowance.targets or admission.is_needed
        # Slurm refuses a deadline that comes before the start.
        latches = LATCHES | ({"deadline": None} if self._allowance.targets else {})
        words = option_words({**options, **latches} if is_latched else options)
        with refusing():
            if admission.facts.is_federated:
                words.append(f"--clusters={admission.facts.config['ClusterName']}")
        if admission.is_needed:
            self._require_latch_to_hold(folder, words, script)
        done, job_id = self._allowance.run_folder.submit(folder, words, script)
        if job_id is None:
            # A policy may well be about such a limit.
            if self._allowance.targets and not is_held:
                self._require_room(done, options)
            return done
        self.watch.own.ids.append(job_id)
        if is_latched:
            self._latched[job_id] = options.get("begin") or "now"
        if not is_held:
            self._start(job_id)
        return done

    def _require_latch_to_hold(self, folder: str, words: list[str], script: bytes) -> None:
        """Raise if the site's rules would take the far start off the job.

        Such a job could preempt before anyone had read it.
        """
        tried = self._allowance.run_folder.try_out(folder, words, script)
        start = re.search(r"to start at (\d{4}-\d\d-\d\d)", tried.stderr)
        if tried.ok and not (start and date.fromisoformat(start[1]) > date.today() + FAR_OFF):
            raise LabError(
                "no job was submitted: the site's rules take --begin off it, so it could start "
                "before the guards have read it. Exempt this user from that rule."
            )

    def _require_room(self, refusal: Completed, options: Mapping[str, object]) -> None:
        limit = SUBMIT_LIMIT.search(refusal.stderr)
        if limit and (self.watch.own.ids or "array" in options):
            raise TooManyJobs(
                f"it needs more jobs at once than {limit[0]} allows. To run it, give the target "
                "a QOS or an account with a higher limit."
            )
        require_room(refusal.stderr)

    def _start(self, job_id: int) -> None:
        """Let a new or held job go, or cancel it."""
        try:
            records = self._admit(job_id)
            if job_id in self._latched:
                begin = self._latched.pop(job_id)
                self._change("update", f"JobId={job_id}", f"StartTime={begin}")
                # The site's rules see every update too, and may have moved the job.
                records = self._admit(job_id)
            if any(it.is_held for it in records):
                self._change("release", job_id)
        except LabError:
            self._allowance.run_folder.cancel([job_id])
            raise

    def _change(self, *words: object) -> None:
        done = self.watch.own.ask("scontrol", *words)
        if not done.ok:
            raise LabError(f"the site does not let this user start a held job: {done.output}")

    def _admit(self, job_id: int) -> list[JobRecord]:
        allowance, records = self._allowance, self._own(job_id)
        if not allowance.targets:
            raise InputError("the job of a policy is only looked at, and never runs")
        for record in records:
            if job_id in self._latched and not _is_latched(record):
                allowance.halt(why := "the site's rules do not let a job be held")
                raise LabError(why)
            with refusing():
                require_placed(record, allowance.targets, allowance.admission.facts)
            if nodes := allowance.admission.admit(record):
                self._confined[job_id] = nodes
        return records

    def _give_way(self) -> None:
        """Cancel the run's waiting jobs if another job has come to their reserved nodes."""
        for job_id, nodes in list(self._confined.items()):
            if not any(it.state == "PENDING" for it in self.watch.records.get(job_id, ())):
                continue
            try:
                with refusing():
                    if intruder := self._allowance.admission.confinement.intruder(nodes):
                        raise LabError(f"{intruder}, so the run's job was cancelled")
            except LabError:
                self._allowance.run_folder.cancel(self._confined)
                self._confined.clear()
                raise

    def control(self, job_id: int, *words: object) -> None:
        self._own(job_id)
        if words[:2] == ("scontrol", "release"):
            self._start(job_id)
            return
        if words[:2] == ("scontrol", "requeue"):
            self._admit(job_id)
        self.watch.own.must(*words)

    def _own(self, job_id: int) -> list[JobRecord]:
        with refusing():
            records = self.watch.own.of(job_id) if job_id in self.watch.own.ids else []
        if not records:
            raise LabError(f"job {job_id} does not carry this run's mark, and is left alone")
        return records

    def _sacct_options(self) -> str:
        since = f" --starttime=now-{HOST_CLOCK.now() - self._began + 60:.0f}seconds"
        return " ".join([since, *self.watch.connection.sacct_options])

    def nodes(self) -> list[NodeRecord]:
        return self.node_records()

    def node(self, name: str) -> NodeRecord:
        return NodeRecord.parse_all(self.must("scontrol", "show", "node", name))[0]

    def trouble_with(self, name: str) -> str:
        """Return what keeps a node out of service now, if anything does."""
        with refusing():
            node = self.node(name)
        return f"{name} is {state_of(node)}" if node.is_out_of_service else ""

    def let_scheduler_pass(self) -> None:
        if not require_answer(self.run("sdiag"), "sdiag").ok:
            raise NotApplicable(
                "this user may not run sdiag, which shows when the scheduler has run"
            )
        super().let_scheduler_pass()


def require_room(refusal: str) -> None:
    if NO_ROOM.search(refusal):
        raise LabError(f"the queue is full: {refusal.strip()}")


def _is_latched(job: JobRecord) -> bool:
    delay = (job.time("EligibleTime") or 0) - (job.time("SubmitTime") or 0)
    return job.is_held or (job.state == "PENDING" and delay > FAR_OFF.total_seconds())
