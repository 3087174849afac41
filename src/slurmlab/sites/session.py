"""A pytest run whose checks go to a real site, in place of a lab."""

import contextlib
import dataclasses
import json
import os
import signal
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import get_args

import pytest

from slurmlab.checking import markers
from slurmlab.checking.asked import Asked
from slurmlab.checking.places import Over, Place, Portable, place_of, portable_of, require_needs
from slurmlab.errors import Contradiction, InputError, LabError
from slurmlab.inputs.variables import Variables
from slurmlab.lab import locks
from slurmlab.results.model import Result
from slurmlab.sites import contests, placing, snapshot
from slurmlab.sites.bench import SiteBench
from slurmlab.sites.headline import headline
from slurmlab.sites.inventory import SITE_VARIABLE, read_site
from slurmlab.sites.jobs import Target
from slurmlab.sites.plan import plan
from slurmlab.sites.visit import Visit
from slurmlab.slurm.masking import Mask

INTERRUPTIONS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class SiteSession:
    kind = "site"
    is_private = False

    def __init__(self, variables: Variables) -> None:
        self.variables = variables
        # Taken out, since on a login node the environment goes into each job.
        handed = json.loads(os.environ.pop(SITE_VARIABLE))
        self.only_plans: bool = handed["only_plans"]
        self._visit = Visit(read_site(handed["name"], handed["variables"]))
        self._expect_file: str = handed["expect_file"]
        self._trouble = ""
        self.mask = Mask()
        self.notes = [
            f"site_consent names the target {name}, which has no effect: a job that can preempt "
            "runs only in a reservation that it names."
            for name in self._visit.site.idle_consent
        ]
        for number in INTERRUPTIONS:
            signal.signal(number, self._interrupt)

    def _interrupt(self, *_: object) -> None:
        self._visit.connection.is_interrupted = True

    def claim(self) -> None:
        locks.acquire(f"The site {self._visit.site.name}", os.getpid())

    def places(self, portable: Portable) -> list[Place]:
        return placing.places(self._visit.site, portable)

    def asked(self, items: list[pytest.Item]) -> Asked:
        def is_about(subject: object) -> Callable[[pytest.Item], bool]:
            return lambda item: getattr(place_of(item), "subject", None) is subject

        site = self._visit.site
        named = {
            **{f"promise {it.name}": it for it in site.expected.promises},
            **{f"target {name}": it for name, it in site.targets.items()},
            **{f"policy {name}": it for name, it in site.policies.items()},
        }
        asked = {entry: is_about(subject) for entry, subject in named.items()}
        if site.expected.versions:
            asked["promise slurm"] = lambda item: item.name == "test_versions_agree"
        return asked

    def arrange(self, items: list[pytest.Item]) -> None:
        def turn(item: pytest.Item) -> int:
            portable = portable_of(item) if place_of(item) else None
            return get_args(Over).index(portable.over) if portable else -1

        items.sort(key=turn)

    def _arrive(self) -> None:
        self._visit.arrive()
        if self._visit.misspelling:
            raise InputError(self._visit.misspelling)
        # Before any job, so that it shows the site as the run found it.
        if file := self._expect_file:
            self._expect_file = ""
            self.notes.append(snapshot.write(self._visit, Path(file)))

    def plan(self, items: list[pytest.Item]) -> str:
        self._arrive()
        if self._visit.site.targets:
            self._visit.require_ordinary_user()
        return "\n".join([plan(self._visit, items), *self.notes])

    @contextlib.contextmanager
    def bench(self, request: pytest.FixtureRequest) -> Iterator[SiteBench]:
        if mistake := markers.mistake_in(request.node):
            raise InputError(mistake)
        portable, place = portable_of(request.node), place_of(request.node)
        if not portable or not place:
            pytest.skip(placing.why_not_on_a_site(request.node))
        if reason := placing.forbidden_fixture(request.node) or place.skip:
            pytest.skip(reason)
        self._arrive()
        visit, target = self._visit, placing.target_of(place)
        if target:
            visit.open_ledger()
            visit.note_nodes()
        if target and portable.over != "targets":
            visit.require_not_halted(target)
        if portable.over == "contests":
            contests.require_mode(visit.facts, place.subject, portable.mode)
        elif target and portable.over != "targets":
            target = self._usable(target, runs_jobs=portable.over in placing.RUNS_JOBS)
            if portable.over != "policies":
                place = dataclasses.replace(place, options=target.options)
        require_needs(portable, place, visit.facts)
        if target and "accounting" in portable.needs and not visit.facts.accounting_answer.ok:
            raise LabError("it needs accounting, which does not answer")
        bench = SiteBench(visit, portable, place, target)
        yield bench
        bench.clean_up()

    def _usable(self, target: Target, runs_jobs: bool) -> Target:
        """Return the target as its jobs are submitted, which may be with a reservation."""
        route = self._visit.route(target)
        if runs_jobs and route.way == "held":
            pytest.skip(route.why_not_run)
        if not self._visit.dry_run(route.target).ok:
            raise LabError(f"no job went to {target.name}, since sbatch --test-only refuses it")
        return route.target

    def rerun(self, item: pytest.Item) -> str:
        return ""

    def describe(self, result: Result) -> None:
        self.close()
        visit = self._visit
        config, total = visit.facts.known_config, visit.facts.known_node_count
        result.slurm = config.get("SLURM_VERSION", visit.client_version)
        result.stopped = result.stopped or self._trouble
        result.notes += self.notes
        result.site = {
            "name": visit.site.name,
            "cluster": config.get("ClusterName", ""),
            "user": visit.user,
            "headline": headline(result, total, len(visit.nodes_used), visit.routes.values()),
            "nodes_used": len(visit.nodes_used),
            "nodes": total,
            "commands": visit.connection.log,
        }

    def close(self) -> None:
        # From here on, a further Ctrl-C must not cut the cleaning short.
        for number in INTERRUPTIONS:
            signal.signal(number, signal.SIG_IGN)
        try:
            self._visit.leave()
        except (LabError, Contradiction) as error:
            self._trouble = f"it could not clean up: {error}"
