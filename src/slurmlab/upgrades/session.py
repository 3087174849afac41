"""A lab that is being upgraded, as the checks see it: each runs once its stage has been reached."""

import contextlib
import dataclasses
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from slurmlab.cluster.cases import LIVE_STAGES, Case, Portable
from slurmlab.cluster.needs import require_needs
from slurmlab.cluster.protocol import Capability, CheckRequest
from slurmlab.cluster.skips import NotApplicable
from slurmlab.cluster.variables import Variables
from slurmlab.core import pool
from slurmlab.core.errors import InputError
from slurmlab.lab import playbooks
from slurmlab.lab.claims import Claim
from slurmlab.lab.cluster import Lab
from slurmlab.lab.context import TWIN_PATIENCE
from slurmlab.lab.roles.record import Record
from slurmlab.results.masking import Mask
from slurmlab.results.model import Result
from slurmlab.scenarios.scenario import Scenario, read_scenario
from slurmlab.twins.placing import TwinCases
from slurmlab.twins.record import twins_among
from slurmlab.upgrades.context import StageContext
from slurmlab.upgrades.plan import Plan, Stage
from slurmlab.upgrades.rehearsal import Rehearsal

WOULD_HARM = "that would harm the jobs which the upgrade carries through. Run it with lab.yml."
LACKS = {
    Capability.SCENARIOS: "it is written for another scenario than the upgrade's, or for no stage",
    Capability.FAULTS: f"it takes nodes or daemons down, and {WOULD_HARM}",
    Capability.CHANGES: f"it changes the configuration, and {WOULD_HARM}",
    Capability.HOOKS: f"it steers a Prolog or an Epilog, and {WOULD_HARM}",
}


class UpgradeCluster:
    lists_deselected = True

    def __init__(self, variables: Variables, plan: Mapping[str, Any]) -> None:
        self._variables = variables
        self._plan = Plan.from_data(dict(plan))
        self._lab = Lab(variables.name)
        self._stages = self._plan.stages(len(self._lab.nodes))
        folders = [Path(it.scenario) for it in self._plan.builds]
        self._twins = twins_among(folders, variables.slurm_conf)
        self._scenario = read_scenario(folders[0])
        self.mask = Mask(variables.slurm_conf, self._scenario.slurm_conf)
        # Loading them teaches the mask their secrets.
        self._roles = [Record.load(it.roles) for it in self._plan.builds if it.roles]
        self.notes: list[str] = []
        self.is_private = bool(self._twins)
        self._rehearsal: Rehearsal | None = None
        self._has_told_trouble = False

    def lacks(self, capability: Capability) -> str:
        return LACKS.get(capability, "")

    def claim(self) -> Claim:
        return Claim(self._lab.name, os.getpid())

    def asked(self) -> list[str]:
        return [f"stage {it.name}" for it in self._stages if not it.skip]

    def cases(self, portable: Portable) -> list[Case]:
        kinds = portable.stages or LIVE_STAGES
        return [
            Case(
                it.name, it.name, skip=it.skip, subject=it, covers=(f"stage {it.name}",), turn=turn
            )
            for turn, it in enumerate(self._stages, 1)
            if it.kind in kinds
        ]

    def _job_options(self) -> Mapping[str, object]:
        if not self._twins:
            return _long_options(self._scenario)
        (place,) = TwinCases(self._twins[0]).cases(Portable())
        if place.skip:
            raise InputError(f"no job can run on the twin: {place.skip}")
        return place.options

    @contextlib.contextmanager
    def context(self, request: CheckRequest) -> Iterator[StageContext]:
        assert request.case
        if not self._rehearsal:
            self._rehearsal = Rehearsal(self._lab, self._plan, self._variables, self._job_options())
            self._rehearsal.watch.patience = TWIN_PATIENCE if self._twins else 0
            self._rehearsal.ansible.start(playbooks.environment() | pool.share())
        upgrade = self._rehearsal
        upgrade.reach(request.case.about(Stage))
        if upgrade.trouble and self._has_told_trouble:
            raise NotApplicable(f"the rehearsal stopped at the stage {upgrade.stage.name}")
        # The first check of each stage raises it, so that it comes with the lab's evidence.
        self._has_told_trouble = bool(upgrade.trouble)
        case = dataclasses.replace(request.case, options=upgrade.options)
        if request.portable and request.portable.needs and not upgrade.trouble:
            require_needs(request.portable, case, upgrade.workload.facts)
        context = StageContext(upgrade, case)
        context.prepare()
        yield context
        context.clean_up()

    def rerun_variables(self) -> None:
        """Return nothing, since a check depends on all the stages before its own."""

    def describe(self, result: Result) -> None:
        last = self._plan.builds[-1]
        result.slurm, result.image, result.clock = last.version, {"tag": last.image}, "real"
        result.slurm_conf = self._variables.slurm_conf
        result.roles = self._roles[0].names if self._roles else []
        result.upgrade = {"versions": [it.version for it in self._plan.builds]}
        if self._rehearsal:
            result.upgrade |= self._rehearsal.for_a_result(self._stages)
        for twin in self._twins[-1:]:
            result.twin = twin.for_a_result() | {"not_rehearsed": []}

    def conclude(self) -> None:
        """upgrade.yml removes the lab, so there is nothing to do."""

    def close(self) -> None:
        if self._rehearsal:
            self._rehearsal.ansible.close()


def _long_options(scenario: Scenario) -> dict[str, object]:
    options: dict[str, object] = {}
    for word in scenario.job_options:
        if not (match := re.fullmatch(r"--([a-z][a-z0-9-]+)(?:=(.+))?", word)):
            raise InputError(
                f"{scenario.source}: ready_job: an upgrade needs long options such as "
                f"--partition=main, and found {word!r}"
            )
        options[match[1].replace("-", "_")] = match[2] or True
    return options
