"""What one check works with on a real site."""

import contextlib
from collections.abc import Iterator
from functools import cached_property

from slurmlab.cluster.cases import Case, Portable, PreemptionPair
from slurmlab.cluster.clock import ClusterClock
from slurmlab.cluster.skips import NotApplicable
from slurmlab.core.errors import CheckFailed, InputError, LabError
from slurmlab.jobs.gates import Gate
from slurmlab.jobs.observations import Observed, observed_jobs
from slurmlab.results.model import Check
from slurmlab.sites import contests, destination
from slurmlab.sites.client import SiteSlurm
from slurmlab.sites.inventory import Preemption
from slurmlab.sites.jobs import Target
from slurmlab.sites.service import state_of
from slurmlab.sites.state import SiteState
from slurmlab.slurm.records import JobRecord, Run

# A gate is a file, and on a site the file system is everybody's.
GATE_PAUSE = 1


class SiteContext:
    def __init__(
        self, state: SiteState, portable: Portable, case: Case, target: Target | None
    ) -> None:
        self._state = state
        # Checks know it by this name.
        self.visit = state
        self.facts = state.facts
        self.details: dict[str, str] = {}
        self.watch = state.watch()
        self.clock = ClusterClock(self.watch, "A site's clock is never touched. Use a twin.")
        self._portable = portable
        self._case = case
        self.target = target
        self._observed: Observed = {}
        self._has_gate = False

    @cached_property
    def contest(self) -> PreemptionPair:
        if self._portable.over != "contests":
            raise InputError('the fixture `contest` is for a check over "contests"')
        return contests.arrange(self._state.admission, self._case.about(Preemption))

    def slurm(self, user: str) -> SiteSlurm:
        if user != "alice":
            raise NotApplicable(
                f"it needs the user {user}, and a site is checked as one ordinary user"
            )
        return self._slurm

    @property
    def _targets(self) -> list[Target]:
        """Where this check's jobs may run."""
        if self._portable.over == "contests":
            pair = self._case.about(Preemption)
            return [it.inside(pair.reservation) for it in (pair.victim, pair.preemptor)]
        return [self.target] if self.target and self._portable.over != "policies" else []

    @cached_property
    def _slurm(self) -> SiteSlurm:
        if not self.target:
            return SiteSlurm(self.watch, None, {})
        is_sweep = self._portable.over == "sweeps"
        most = len(self.facts.nodes_of(self.target.partition)) if is_sweep else self._portable.jobs
        return SiteSlurm(self.watch, self._state.allowance(self._targets, most), self._case.options)

    def gate(self) -> Gate:
        self._has_gate = True
        folder = self._state.open_run_folder().folder
        return Gate(self._state.connection, self.watch.history, folder, GATE_PAUSE)

    def observe(self, name: str, value: object) -> None:
        self._observed[name] = (
            sorted(map(str, value)) if isinstance(value, list | set) else str(value)
        )

    def _records(self) -> list[JobRecord]:
        return [record for records in self.watch.records.values() for record in records]

    def require_health(self) -> None:
        """Raise if a job was preempted by someone else's, or ran out of time at a gate."""
        for record in self._records():
            if record.state == "TIMEOUT" and self._has_gate:
                raise LabError(
                    f"job {record.id} met its time limit at a gate. Give the target more."
                )
            if self._portable.over != "contests" and self._was_preempted(record):
                raise LabError(f"job {record.id} was preempted by someone else's")

    def confirm_pass(self) -> None:
        started = [it for it in self._records() if it.nodes]
        for record in started:
            destination.require_placed(record, self._targets, self._state.admission.facts)
        if started:
            where = destination.describe(started, self.facts.config["ClusterName"])
            self.details["Found"] = (
                f"{self.details.get('Found', 'As promised.')} It ran in {where}."
            )
        # A failing Epilog drains its node, and leaves the job COMPLETED.
        used = {
            node for record in self._records() for node in record.nodes
        } & self._state.in_service
        if used and self.target and self._portable.over != "sweeps":
            for node in filter(None, map(self._slurm.trouble_with, sorted(used))):
                raise CheckFailed(f"the job ran, and left its node out of service: {node}")

    def _was_preempted(self, record: JobRecord) -> bool:
        if record.restarts and self.facts.keeps_accounts and self.facts.options("PreemptType"):
            with contextlib.suppress(LabError):
                return any(it.state == "PREEMPTED" for it in self._slurm.attempts(record.id))
        return record.state == "PREEMPTED"

    def account_for(self, check: Check) -> None:
        if self._state.run_folder and self.watch.labels:
            with contextlib.suppress(LabError):
                runs = self._runs()
                self._state.nodes_used |= self._nodes_that_ran(runs)
                own = {record.id for record in self._records()}
                check.jobs_run = len(own & {run.job_id for run in runs})
        check.details = self.details
        is_comparable = self._portable.over != "sweeps"
        check.observed = (observed_jobs(self.watch, {}) if is_comparable else {}) | self._observed
        if check.outcome in ("failed", "inconclusive") and self.target and self.watch.own.ids:
            with contextlib.suppress(LabError, CheckFailed):
                self._spare_the_target(self.target, check)

    def _runs(self) -> list[Run]:
        folder = self._state.open_run_folder().folder
        find = ["find", folder, "-name", "runs", "-exec", "cat", "{}", "+"]
        return Run.parse_all(self._state.connection.must(find))

    def _nodes_that_ran(self, runs: list[Run]) -> set[str]:
        """Return the nodes that the scripts themselves recorded.

        Slurm names a node also for a job that never started.
        """
        spanned = {
            node for it in self._records() if it.state == "COMPLETED" for node in it.nodes[1:]
        }
        return {run.node for run in runs} | spanned

    def _spare_the_target(self, target: Target, check: Check) -> None:
        """Stop using a target after a failure.

        With a failing Prolog, each further job would drain another node.
        """
        if self._portable.over == "partitions":
            self._state.halted[target.name] = (
                f"a plain job did not run: {check.reason.splitlines()[0]}"
            )
        own = self._state.in_service.intersection(self.facts.nodes_of(target.partition))
        for node in self._state.commands.node_records():
            if node.name in own and node.is_out_of_service:
                change = f"{node.name} became {state_of(node)}"
                check.reason += f"\nMeanwhile {change}."
                self._state.halted[target.name] = change

    def evidence(self) -> Iterator[tuple[str, bytes]]:
        """Keep no files, since a site's logs and records hold other people's jobs."""
        return iter(())

    def clean_up(self) -> None:
        run_folder = self._state.run_folder
        if (
            run_folder
            and run_folder.may_have_jobs
            and not self._state.connection.clock.is_interrupted
        ):
            run_folder.cancel_all()
