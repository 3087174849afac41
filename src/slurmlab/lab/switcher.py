"""Keeps a lab in the scenario that the next check needs, through scenario.yml."""

import contextlib
from collections.abc import Mapping
from pathlib import Path

from slurmlab.cluster.variables import Variables
from slurmlab.core.channel import Event
from slurmlab.core.errors import LabError
from slurmlab.lab import applied, daemons, saving
from slurmlab.lab.cluster import Lab
from slurmlab.lab.playbooks import play
from slurmlab.lab.warm_ansible import WarmAnsible
from slurmlab.scenarios.hosts import CONTROLLER


class Switcher:
    def __init__(self, lab: Lab, variables: Variables) -> None:
        self.overlay = variables.slurm_conf
        # What the user must be told of the switches: what was saved, and which jobs were ended.
        self.notices: list[str] = []
        self.ansible = WarmAnsible()
        self._lab = lab
        self._kept = {"lab_nodes": variables.nodes} | (
            {"lab_clock": variables.clock} if variables.clock else {}
        )
        self._active: Path | None = None
        # It is None until the lab has been asked. What checks leave there is not worth saving.
        self._holds_work: bool | None = None
        # A scenario that could not be applied is not tried again for each of its checks.
        self._trouble: dict[Path, LabError] = {}

    def enter(self, scenario: Path) -> None:
        """Put the lab into the scenario, with every daemon running."""
        if scenario in self._trouble:
            raise self._trouble[scenario]
        if self._active == scenario and not daemons.dead_services(self._lab, self._lab.nodes):
            return
        self._active = None
        variables = {
            "lab_name": self._lab.name,
            "lab_scenario": str(scenario),
            "lab_slurm_conf": self.overlay,
            **self._kept,
        }
        try:
            if self._holds_work is None:
                self._holds_work = self._finds_work()
            if not self._is_active(Variables(variables)):
                self._switch(variables)
        except LabError as error:
            self._trouble[scenario] = error
            raise
        finally:
            self._lab.refresh()
        self._active = scenario

    def _finds_work(self) -> bool:
        # A lab that can't be asked may hold anything.
        with contextlib.suppress(LabError):
            manifest = self._lab.manifest()
            return bool(manifest and saving.find_work(self._lab, manifest))
        return True

    def _switch(self, variables: Mapping[str, object]) -> None:
        def listener(event: Event) -> None:
            if event.kind == "notice":
                self.notices.append(event.text)

        of_the_role = {"scenario_resumes": False, "scenario_saves": self._holds_work}
        play("scenario", {**variables, **of_the_role}, listener, warm=self.ansible)
        self._holds_work = False

    def _is_active(self, variables: Variables) -> bool:
        """Return whether the playbook would find nothing to do. It takes a second to start."""
        lab = self._lab
        lab.refresh()
        if not all(it.running and it.connected for it in lab.members().values()):
            return False
        # Whatever goes wrong here, the playbook will mend or name.
        with contextlib.suppress(LabError):
            manifest = lab.manifest()
            spec = applied.spec_for(lab, variables, manifest)
            return spec.nodes == lab.nodes and applied.is_active(lab, spec, manifest)
        return False

    def doubt(self) -> None:
        """Make the next check's start look for changes to the configuration."""
        self._active = None

    def mark_dirty(self) -> None:
        """Make the next check reset the lab, since this one may have left something behind."""
        self._active = None
        self._lab.refresh()
        if self._lab.member(CONTROLLER).running:
            applied.mark_dirty(self._lab)
