"""The lab that one pytest run uses: found or started, and made ready for each check."""

import contextlib
import os
import signal
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import pytest

from slurmlab.checking import asked, markers
from slurmlab.checking.bench import Bench
from slurmlab.checking.places import Place, Portable, place_of, portable_of, require_needs
from slurmlab.checking.rerun import rerun_command
from slurmlab.checking.selection import folder_of
from slurmlab.checking.switcher import Switcher
from slurmlab.controls import lua
from slurmlab.errors import InputError, LabError
from slurmlab.images.build import Recipe
from slurmlab.inputs.variables import DEFAULT_NODES, Variables
from slurmlab.lab import doctor, mounts
from slurmlab.lab.claims import Claim
from slurmlab.lab.cluster import Lab
from slurmlab.playbooks import play
from slurmlab.releases import Release, release_data
from slurmlab.results.model import Result
from slurmlab.scenarios import catalog
from slurmlab.scenarios.plan import make_plan
from slurmlab.scenarios.scenario import Scenario, read_scenario
from slurmlab.slurm.commands import Commands
from slurmlab.slurm.facts import Facts
from slurmlab.slurm.masking import Mask
from slurmlab.twins import placing
from slurmlab.twins.record import Twin, twins_among


class LabSession:
    kind = "lab"
    only_plans = False

    def __init__(self, variables: Variables) -> None:
        self.variables = variables
        self.lab = Lab(variables.name)
        self.version = ""
        self.image: dict[str, str] = {}
        self._claim: Claim | None = None
        self._is_ours = False
        self._trouble: LabError | None = None
        self._switcher = Switcher(self.lab, variables)
        self._mounts = variables.mounts
        self._nodes = DEFAULT_NODES
        self._without_effect: dict[str, None] = {}
        self.mask = Mask(variables.slurm_conf)
        for number in (signal.SIGTERM, signal.SIGHUP):
            # As after Ctrl-C, the outcomes are then saved, and a lab of this run's is removed.
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)

    @property
    def notes(self) -> list[str]:
        said = [*self._switcher.notices, *self._without_effect]
        return list(map(self.mask.text, said))

    @property
    def is_private(self) -> bool:
        return bool(self._twins)

    def asked(self, items: list[pytest.Item]) -> asked.Asked:
        return asked.scenarios(self.variables.scenarios, items)

    def claim(self) -> Claim:
        if not self._claim:
            doctor.require_engine()
            self._claim = Claim(self.lab.name, os.getpid())
        return self._claim

    def open(self) -> None:
        """Uses the running lab of this name, or starts one for this run alone."""
        if self._trouble:
            raise self._trouble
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
            self._trouble = error
            raise

    def _start(self) -> None:
        wanted = ("lab_slurm", "lab_base", "lab_nodes")
        given = {key: it for key, it in self.variables.given.items() if key in wanted}
        play("up", {**given, "lab_name": self.lab.name, "lab_mounts": self._mounts})
        self.lab.refresh()

    def _adopt(self) -> None:
        if not self.lab.member("ctl").running:
            raise LabError(f"The lab {self.lab.name} has stopped. Run up.yml or down.yml.")
        image = self.lab.member("ctl").image
        if self.claim().is_kept and {"lab_slurm", "lab_base"} & self.variables.given.keys():
            wanted = Recipe(self.variables.slurm, self.variables.base, print).tag
            if image != wanted:
                raise LabError(
                    f"The lab {self.lab.name} runs the image {image}, not {wanted}. "
                    "Remove it with down.yml, or choose another --lab-name."
                )
        mounts.in_force(self.lab, [it.resolve() for it in self.variables.mounts])
        manifest = self.lab.manifest()
        if manifest and "lab_slurm_conf" not in self.variables.given:
            # Whoever started the lab with settings of their own wants those judged.
            self._switcher.overlay = manifest.overlay
        if manifest:
            self._nodes = manifest.lab_nodes
        self.version = self.lab.version
        self.image = {"tag": image, "digest": self.lab.member("ctl").image_id}

    def places(self, portable: Portable) -> list[Place]:
        return [place for twin in self._twins for place in placing.places(twin, portable)]

    @cached_property
    def _twins(self) -> list[Twin]:
        try:
            folders = catalog.select(self.variables.scenarios).values()
            return twins_among(folders, self.variables.slurm_conf)
        except InputError as error:
            raise pytest.UsageError(str(error)) from None

    def arrange(self, items: list[pytest.Item]) -> None:
        """Any order will do."""

    def describe(self, result: Result) -> None:
        result.slurm, result.image = self.version, self.image
        result.slurm_conf = self._switcher.overlay
        result.expect = str(self.variables.expect or "")
        result.notes += self.notes
        for twin in self._twins[:1]:
            result.twin = twin.for_a_result()

    def rerun(self, item: pytest.Item) -> str:
        image = self.image.get("tag", "")
        return rerun_command(item, self.variables, self._switcher.overlay, image, self._nodes)

    @property
    def release(self) -> Release:
        """The one whose expectations hold."""
        return self.variables.expect or self.lab.release

    def _require_plugins(self, scenario: Scenario) -> None:
        for plugin in self.lab.missing_plugins(scenario.plugins):
            since = release_data()["plugins"].get(plugin)
            if since and self.release < Release.parse(since):
                pytest.skip(f"Slurm {self.version} has no {plugin}, which arrives in {since}")
            raise LabError(f"Slurm {self.release} should have {plugin}, but this build lacks it")

    @contextlib.contextmanager
    def bench(self, request: pytest.FixtureRequest) -> Iterator[Bench]:
        if mistake := markers.mistake_in(request.node):
            raise InputError(mistake)
        portable, place = portable_of(request.node), place_of(request.node)
        if place and place.skip:
            pytest.skip(place.skip)
        scenario = read_scenario(folder_of(request.node, self.variables))
        if not self.version and any("slurm_lab" in _fixtures(it) for it in request.session.items):
            self._mounts.append(_temporary_root(request))
        self.open()
        self._require_plugins(scenario)
        self._enter(scenario)
        if portable and place:
            require_needs(portable, place, Facts(Commands(self.lab.shell("login"))))
        partition = place.name if place and portable and portable.over == "partitions" else ""
        bench = Bench(self.lab, self.release, place, partition)
        if not bench.prepare():
            self._switcher.spoil()
            self._switcher.enter(scenario.folder)
            bench = Bench(self.lab, self.release, place, partition)
            if not bench.prepare():
                nodes = (it for it in bench.watch.nodes.values() if not it.idle)
                states = "; ".join(f"{it.name} is {it.state} ({it.reason})" for it in nodes)
                raise LabError(
                    f"{scenario.source}: a node is out of service from the start. {states}"
                )
        if place and place.options and place.user == "alice":
            _require_a_way_in(bench, scenario)
        yield bench
        try:
            bench.clean_up()
        except BaseException:
            self._switcher.spoil()
            raise
        if bench.has_used_root:
            self._switcher.doubt()
        bench.confirm_clean_up()

    def _enter(self, scenario: Scenario) -> None:
        overlay = self._switcher.overlay
        self.mask.learn(scenario.slurm_conf, overlay)
        try:
            self._switcher.enter(scenario.folder)
        except LabError as error:
            # From 26.05 such an error refuses every job, and so the lab's own first one.
            if errors := lua.lua_errors_in(str(error)):
                raise lua.failure(errors) from None
            raise
        plan = make_plan(scenario, overlay, self._nodes, self.lab.release)
        self._without_effect |= dict.fromkeys(plan.without_effect)

    def close(self) -> None:
        self.lab.close()
        if self._claim and self._is_ours:
            if self.variables.keep:
                self._claim.keep()
            else:
                self._claim.remove()


def _fixtures(item: pytest.Item) -> list[str]:
    return getattr(item, "fixturenames", [])


def _temporary_root(request: pytest.FixtureRequest) -> Path:
    """Where every tmp_path is, also in later runs on a lab that is kept."""
    base: Path = request.getfixturevalue("tmp_path_factory").getbasetemp()
    return next((it for it in base.parents if it.name.startswith("pytest-of-")), base)


def _require_a_way_in(bench: Bench, twin: Scenario) -> None:
    """A site's own rules may ask more of a job than the twin could guess."""
    has_rules = twin.accounting.qos or any(name.endswith(".lua") for name in twin.files)
    if has_rules and not (done := bench.slurm("alice").dry_run()).ok:
        raise LabError(
            f"the site's rules refuse a plain job here: {done.output}\nGive its options with "
            "lab_site_job, or as a target in lab_site_inventory."
        )
