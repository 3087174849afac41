"""The lab that one pytest run uses: found or started, and switched between scenarios."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import pytest

from slurmlab.checking.bench import Bench
from slurmlab.errors import LabError
from slurmlab.inputs.variables import Variables
from slurmlab.lab import daemons, doctor, switch
from slurmlab.lab.claims import Claim
from slurmlab.lab.cluster import Lab
from slurmlab.playbooks import play
from slurmlab.releases import Release, release_data
from slurmlab.scenarios.scenario import Scenario


class LabSession:
    def __init__(self, variables: Variables) -> None:
        self.variables = variables
        self.lab = Lab(variables.name)
        self.version = ""
        self.image: dict[str, str] = {}
        self._claim: Claim | None = None
        self._is_ours = False
        self._trouble: dict[Path | None, LabError] = {}
        self._in_force: Path | None = None
        self.overlay = variables.slurm_conf

    def claim(self) -> Claim:
        if not self._claim:
            doctor.require_engine()
            self._claim = Claim(self.lab.name, os.getpid())
        return self._claim

    def open(self) -> None:
        """Uses the running lab of this name, or starts one for this run alone."""
        if None in self._trouble:
            raise self._trouble[None]
        if self.version:
            return
        try:
            claim = self.claim()
            if not claim.is_kept and not (claim.exists and claim.works_for_outer_run):
                claim.start_afresh()
                self._is_ours = True
                self._start()
            self._adopt()
        except LabError as error:
            self._trouble[None] = error
            raise

    def _start(self) -> None:
        wanted = ("lab_slurm", "lab_base", "lab_nodes")
        given = {key: it for key, it in self.variables.given.items() if key in wanted}
        play("up", {**given, "lab_name": self.lab.name})
        self.lab.refresh()

    def _adopt(self) -> None:
        if not self.lab.member("ctl").running:
            raise LabError(f"The lab {self.lab.name} has stopped. Run up.yml or down.yml.")
        asked = self.variables.slurm if self.variables.given.get("lab_slurm") else None
        if asked and not self._is_ours and not asked.made(self.lab.member("ctl").image):
            raise LabError(
                f"The lab {self.lab.name} is running Slurm {self.lab.version}, not {asked}."
            )
        manifest = self.lab.manifest()
        if manifest and "lab_slurm_conf" not in self.variables.given:
            # Whoever started the lab with settings of their own wants those judged.
            self.overlay = manifest.overlay
        self.version = self.lab.version
        tag = self.lab.member("ctl").image
        self.image = {"tag": tag, "digest": self.lab.member("ctl").image_id}

    @property
    def release(self) -> Release:
        """The one whose expectations hold."""
        return self.variables.expect or self.lab.release

    def enter(self, scenario: Path) -> None:
        """Puts the lab into the scenario, with every daemon running."""
        if scenario in self._trouble:
            raise self._trouble[scenario]
        if self._in_force == scenario and not daemons.casualties(self.lab, self.lab.nodes):
            return
        self._in_force = None
        variables = {
            "lab_name": self.lab.name,
            "lab_scenario": scenario,
            "lab_slurm_conf": self.overlay,
            "lab_nodes": self.variables.nodes,
        }
        try:
            play("scenario", variables)
        except LabError as error:
            self._trouble[scenario] = error
            raise
        finally:
            self.lab.refresh()
        self._in_force = scenario

    def _require_plugins(self, scenario: Scenario) -> None:
        for plugin in self.lab.missing_plugins(scenario.plugins):
            since = release_data()["plugins"].get(plugin)
            if since and self.release < Release.parse(since):
                pytest.skip(f"Slurm {self.version} has no {plugin}, which arrives in {since}")
            raise LabError(f"Slurm {self.release} should have {plugin}, but this build lacks it")

    def spoil(self) -> None:
        """After a check that may have left something behind."""
        self._in_force = None
        self.lab.refresh()
        if self.lab.member("ctl").running:
            switch.mark_spoilt(self.lab)

    @contextlib.contextmanager
    def bench(self, scenario: Scenario) -> Iterator[Bench]:
        self.open()
        self._require_plugins(scenario)
        self.enter(scenario.folder)
        bench = Bench(self.lab, self.release)
        if not bench.prepare():
            self.spoil()
            self.enter(scenario.folder)
            bench = Bench(self.lab, self.release)
            if not bench.prepare():
                raise LabError(f"{scenario.source}: a node is drained or down from the start")
        yield bench
        try:
            bench.clean_up()
        except BaseException:
            self.spoil()
            raise

    def close(self) -> None:
        self.lab.close()
        if self._claim and self._is_ours:
            if self.variables.keep:
                self._claim.keep()
            else:
                self._claim.remove()
