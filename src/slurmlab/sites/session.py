"""A pytest run whose checks go to a real site, in place of a lab."""

import contextlib
import dataclasses
import os
import signal
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from slurmlab.cluster.cases import Case, Portable
from slurmlab.cluster.needs import require_needs
from slurmlab.cluster.protocol import ONLY_IN_AN_UPGRADE, Capability, CheckRequest
from slurmlab.cluster.skips import NotApplicable
from slurmlab.core import locks
from slurmlab.core.errors import CheckFailed, InputError, LabError
from slurmlab.results.masking import Mask
from slurmlab.results.model import Result
from slurmlab.sites import contests, placing, snapshot
from slurmlab.sites.context import SiteContext
from slurmlab.sites.headline import headline
from slurmlab.sites.inventory import Preemption, read_site
from slurmlab.sites.jobs import Target
from slurmlab.sites.plan import PlannedCheck, plan
from slurmlab.sites.state import SiteState

INTERRUPTIONS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
NEVER_ON_A_SITE = {
    Capability.UPGRADE: ONLY_IN_AN_UPGRADE,
    Capability.SCENARIOS: (
        "it is written for a lab's scenario, and a site's configuration is never changed. "
        "On a site, only checks with the marker `portable` run"
    ),
    Capability.ROOT: "it needs root",
    Capability.OTHER_USERS: "it needs a second user",
    Capability.FAULTS: "it stops a daemon or a node, which is never done on a site",
    Capability.CHANGES: "it changes the configuration, which is never done on a site",
    Capability.HOOKS: "it makes a Prolog or an Epilog fail or block, which is never done on a site",
    Capability.LOGS: "it reads the daemons' logs, which needs root",
}


class SiteCluster:
    is_private = False
    lists_deselected = True

    def __init__(self, handed: Mapping[str, Any]) -> None:
        """`handed` has the login host's name and variables, as accept.yml found them."""
        self._state = SiteState(read_site(handed["name"], handed["variables"]))
        self._expect_file: str = handed["expect_file"]
        self._trouble = ""
        self.mask = Mask()
        self.notes = [
            f"site_consent names the target {name}, which has no effect: a job that can preempt "
            "runs only in a reservation that it names."
            for name in self._state.site.idle_consent
        ]
        for number in INTERRUPTIONS:
            signal.signal(number, self._interrupt)

    def _interrupt(self, *_: object) -> None:
        self._state.connection.clock.is_interrupted = True

    def claim(self) -> None:
        locks.acquire(f"The site {self._state.site.name}", os.getpid())

    def cases(self, portable: Portable) -> list[Case]:
        return placing.cases(self._state.site, portable)

    def lacks(self, capability: Capability) -> str:
        return NEVER_ON_A_SITE[capability]

    def asked(self) -> list[str]:
        return placing.asked(self._state.site)

    def _arrive(self) -> None:
        self._state.arrive()
        if self._state.misspelling:
            raise InputError(self._state.misspelling)
        # Before any job, so that it shows the site as the run found it.
        if file := self._expect_file:
            self._expect_file = ""
            self.notes.append(snapshot.write(self._state, Path(file)))

    def plan(self, checks: list[PlannedCheck]) -> str:
        self._arrive()
        if self._state.site.targets:
            self._state.require_ordinary_user()
        return "\n".join([plan(self._state, checks), *self.notes])

    @contextlib.contextmanager
    def context(self, request: CheckRequest) -> Iterator[SiteContext]:
        portable, case = request.portable, request.case
        assert portable and case
        self._arrive()
        state, target = self._state, placing.target_of(case)
        if target:
            state.open_run_folder()
            state.note_nodes()
        if target and portable.over != "targets":
            state.require_not_halted(target)
        if portable.over == "contests":
            contests.require_mode(state.facts, case.about(Preemption), portable.mode)
        elif target and portable.over != "targets":
            target = self._usable(target, runs_jobs=portable.over in placing.RUNS_JOBS)
            if portable.over != "policies":
                case = dataclasses.replace(case, options=target.options)
        require_needs(portable, case, state.facts)
        if target and "accounting" in portable.needs and not state.facts.accounting_answer.ok:
            raise LabError("it needs accounting, which does not answer")
        context = SiteContext(state, portable, case, target)
        yield context
        context.clean_up()

    def _usable(self, target: Target, runs_jobs: bool) -> Target:
        """Return the target as its jobs are submitted, which may be with a reservation."""
        route = self._state.route(target)
        if runs_jobs and route.way == "held":
            raise NotApplicable(route.why_not_run)
        if not self._state.dry_run(route.target).ok:
            raise LabError(f"no job went to {target.name}, since sbatch --test-only refuses it")
        return route.target

    def rerun_variables(self) -> None:
        """Return nothing, since only accept.yml reaches a site."""

    def describe(self, result: Result) -> None:
        state = self._state
        config, total = state.facts.known_config, state.facts.known_node_count
        result.slurm = config.get("SLURM_VERSION", state.client_version)
        result.stopped = result.stopped or self._trouble
        result.notes += self.notes
        result.site = {
            "name": state.site.name,
            "cluster": config.get("ClusterName", ""),
            "user": state.user,
            "headline": headline(
                result, state.site, total, len(state.nodes_used), state.routes.values()
            ),
            "nodes_used": len(state.nodes_used),
            "nodes": total,
            "commands": state.connection.log,
        }

    def close(self) -> None:
        self.conclude()

    def conclude(self) -> None:
        # From here on, a further Ctrl-C must not cut the cleaning short.
        for number in INTERRUPTIONS:
            signal.signal(number, signal.SIG_IGN)
        try:
            self._state.leave()
        except (LabError, CheckFailed) as error:
            self._trouble = f"it could not clean up: {error}"
