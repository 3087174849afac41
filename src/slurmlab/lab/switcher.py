"""Keeps a lab in the scenario that the next check needs, through the role scenario."""

import contextlib
from collections.abc import Mapping
from pathlib import Path

from slurmlab.cluster.variables import Variables
from slurmlab.core.channel import Event
from slurmlab.core.clock import HOST_CLOCK
from slurmlab.core.errors import LabError
from slurmlab.lab import applied, daemons, saving
from slurmlab.lab.cluster import Lab
from slurmlab.lab.playbooks import play
from slurmlab.lab.warm_ansible import WarmAnsible
from slurmlab.scenarios.hosts import CONTROLLER, FIXED_HOSTS

# A check that follows another so closely need not ask after the daemons again before it starts.
FRESH_SECONDS = 0.5


class Switcher:
    def __init__(self, lab: Lab, variables: Variables) -> None:
        self.overlay = variables.slurm_conf
        # The key of what the user's roles changed.
        self.roles = ""
        # What the user must be told of the switches: what was saved, and which jobs were ended.
        self.notices: list[str] = []
        self.ansible = WarmAnsible()
        self._lab = lab
        self._kept = {"lab_nodes": variables.nodes} | (
            {"lab_clock": variables.clock} if variables.clock else {}
        )
        self._active: Path | None = None
        self._healthy_at: float | None = None
        # It is None until the lab has been asked. What checks leave there is not worth saving.
        self._holds_work: bool | None = None
        # A scenario that could not be applied is not tried again for each of its checks.
        self._trouble: dict[Path, LabError] = {}

    def enter(self, scenario: Path) -> None:
        """Put the lab into the scenario, with every daemon running."""
        if scenario in self._trouble:
            raise self._trouble[scenario]
        healthy_at, self._healthy_at = self._healthy_at, None
        if healthy_at is not None and HOST_CLOCK.now() - healthy_at > FRESH_SECONDS:
            self._require_no_death()
        if self._active == scenario and (healthy_at is not None or not self._dead_services()):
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

    def _dead_services(self) -> list[daemons.DeadService]:
        return daemons.dead_services(self._lab, self._lab.nodes)

    def _require_no_death(self) -> None:
        """Charge the next check with a death since the last one, which a reset would hide."""
        if found := self._dead_services():
            self._active = None
            daemons.require_alive(found, " after the last check, so this one was not run")

    def note_health(self) -> None:
        """Note that every daemon has just been seen to run."""
        self._healthy_at = HOST_CLOCK.now()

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

        of_the_role = {
            "scenario_resumes": False,
            "scenario_saves": self._holds_work,
            "scenario_roles": self.roles,
        }
        playbook = "switch" if self._has_all_containers() else "scenario"
        play(playbook, {**variables, **of_the_role}, listener, warm=self.ansible)
        self._holds_work = False

    def _has_all_containers(self) -> bool:
        members = self._lab.members()
        are_up = all(it.running and it.connected for it in members.values())
        return are_up and members.keys() >= set(FIXED_HOSTS)

    def _is_active(self, variables: Variables) -> bool:
        """Return whether the playbook would find nothing to do."""
        lab = self._lab
        lab.refresh()
        if not self._has_all_containers():
            return False
        # Whatever goes wrong here, the playbook will mend or name.
        with contextlib.suppress(LabError):
            manifest = lab.manifest()
            spec = applied.spec_for(lab, variables, manifest, roles=self.roles)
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
