"""The lab that one pytest run uses: found or started, and made ready for each check."""

import contextlib
import os
import signal
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

from slurmlab.cluster.cases import Case, Portable
from slurmlab.cluster.needs import require_needs
from slurmlab.cluster.options import OF_THE_IMAGE
from slurmlab.cluster.protocol import ONLY_IN_AN_UPGRADE, Capability, CheckRequest
from slurmlab.cluster.skips import NotApplicable
from slurmlab.cluster.sources import known_versions
from slurmlab.cluster.variables import DEFAULT_NODES, Variables
from slurmlab.core import channel
from slurmlab.core.errors import LabError
from slurmlab.images import store
from slurmlab.images.build import Recipe, label_of
from slurmlab.images.layers import Layer
from slurmlab.jobs.commands import Commands
from slurmlab.jobs.facts import Facts
from slurmlab.lab import doctor, jumps, lua, mounts
from slurmlab.lab.claims import Claim
from slurmlab.lab.cluster import Lab
from slurmlab.lab.context import LabContext
from slurmlab.lab.playbooks import play
from slurmlab.lab.roles import provision
from slurmlab.lab.roles.record import NOTHING_GIVEN, Record
from slurmlab.lab.staging import missing_plugins
from slurmlab.lab.switcher import Switcher
from slurmlab.results.masking import Mask
from slurmlab.results.model import Result
from slurmlab.scenarios.hosts import CONTROLLER, LOGIN
from slurmlab.scenarios.scenario import Scenario, read_scenario
from slurmlab.scenarios.scripts import LUA_KEYS, loaded_scripts
from slurmlab.scenarios.spec import ClusterSpec, make_spec
from slurmlab.slurm.releases import Release, release_data


class OwnCases(Protocol):
    """A scenario that brings cases of its own, as a site's twin does."""

    def cases(self, portable: Portable) -> list[Case]: ...

    def for_a_result(self) -> dict[str, Any]: ...


class LabCluster:
    lists_deselected = False

    def __init__(self, variables: Variables, twins: Sequence[OwnCases] = ()) -> None:
        self._twins = twins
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
        self._clock = ""
        self._roles: Record | None = None
        # Each scenario that was entered, as the lab has it.
        self._specs: dict[Path, ClusterSpec] = {}
        self.mask = Mask(variables.slurm_conf)
        for number in (signal.SIGTERM, signal.SIGHUP):
            # As after Ctrl-C, the outcomes are then saved, and a lab of this run's is removed.
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)

    @property
    def notes(self) -> list[str]:
        ignored = dict.fromkeys(it for spec in self._specs.values() for it in spec.without_effect)
        said = [*self._switcher.notices, *ignored]
        return list(map(self.mask.text, said))

    @property
    def is_private(self) -> bool:
        return bool(self._twins)

    def lacks(self, capability: Capability) -> str:
        return ONLY_IN_AN_UPGRADE if capability is Capability.UPGRADE else ""

    def asked(self) -> list[str]:
        return []

    def claim(self) -> Claim:
        if not self._claim:
            doctor.require_engine()
            self._claim = Claim(self.lab.name, os.getpid())
        return self._claim

    def open(self) -> None:
        """Use the running lab of this name, or starts one for this run alone."""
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
        wanted = (*OF_THE_IMAGE, "lab_nodes", "lab_clock")
        given = {key: it for key, it in self.variables.given.items() if key in wanted}
        given |= {"lab_name": self.lab.name, "lab_mounts": self._mounts, "up_applies": False}
        play("up", given, warm=self._switcher.ansible)
        self.lab.refresh()

    def _adopt(self) -> None:
        if not self.lab.member(CONTROLLER).running:
            raise LabError(f"The lab {self.lab.name} has stopped. Run up.yml or down.yml.")
        image = self.lab.member(CONTROLLER).image
        if self.claim().is_kept and self.variables.given.keys() & OF_THE_IMAGE:
            wanted = Recipe(self.variables.slurm, self.variables.base, print).tag
            if (added := self.variables.added) and store.find(wanted):
                wanted = Layer("packages", wanted, added).tag
            if image != wanted:
                raise LabError(
                    f"The lab {self.lab.name} runs the image {image}, not {wanted}. "
                    "Remove it with down.yml, or choose another --lab-name."
                )
        if self.claim().is_kept:
            self.lab.require_current_packages()
        mounts.active(self.lab, [it.resolve() for it in self.variables.mounts])
        manifest = self.lab.manifest()
        if manifest and "lab_slurm_conf" not in self.variables.given:
            # Whoever started the lab with settings of their own wants those judged.
            self._switcher.overlay = manifest.overlay
        if manifest:
            self._nodes = manifest.lab_nodes
        self._find_roles(channel.request().get("roles") or (manifest.roles if manifest else ""))
        self._clock = self.variables.clock or (manifest.clock if manifest else "movable")
        if self._clock == "movable" and not jumps.has_library(self.lab):
            self._clock = "real"
            self._switcher.notices.append(jumps.NO_LIBRARY)
        self.version = self.lab.version
        self.image = {"tag": image, "digest": self.lab.member(CONTROLLER).image_id}

    def _find_roles(self, key: str) -> None:
        name, image, nodes = self.lab.name, self.lab.image, len(self.lab.nodes)
        if roles := self.variables.roles:
            self._roles = provision.provide(name, roles, image, nodes, NOTHING_GIVEN, print)
        elif key:
            self._roles = provision.renewed(name, key, nodes, NOTHING_GIVEN, print)
        self._switcher.roles = self._roles.key if self._roles else ""

    def cases(self, portable: Portable) -> list[Case]:
        return [case for twin in self._twins for case in twin.cases(portable)]

    def describe(self, result: Result) -> None:
        result.slurm, result.image = self.version, self.image
        result.clock = self._clock
        result.roles = self._roles.names if self._roles else []
        # A role's script counts as asked for, so a run that never loads it can't pass.
        scripts = {it for spec in self._specs.values() for it in spec.role_files if it in LUA_KEYS}
        result.asked = [*(result.asked or ()), *(f"script {it}" for it in sorted(scripts))]
        result.slurm_conf = self._switcher.overlay
        result.expect = str(self.variables.expect or "")
        result.notes += self.notes
        for twin in self._twins[:1]:
            result.twin = twin.for_a_result()

    def rerun_variables(self) -> dict[str, object] | None:
        """Return the variables that give this cluster again, also where up.yml chose it."""
        given, overlay = dict(self.variables.given), self._switcher.overlay
        given.pop("lab_keep", None)
        if self._roles:
            if self._roles.variables or self._roles.request.variables is None:
                return None  # pytest can give a role no variables and no vault.
            given["lab_roles"] = list(map(str, self._roles.request.roles))
        if self.variables.mounts:
            given["lab_mounts"] = list(map(str, self.variables.mounts))
        if overlay:
            given["lab_slurm_conf"] = Mask(overlay).data(overlay)
        if (label := label_of(self.image.get("tag", ""))) in known_versions()[:-1]:
            given.setdefault("lab_slurm", label)
        if self._clock == "real":
            given.setdefault("lab_clock", "real")
        if self._nodes != DEFAULT_NODES:
            given.setdefault("lab_nodes", self._nodes)
        return given | {"lab_name": self.variables.name}

    @property
    def release(self) -> Release:
        """The release whose expectations hold."""
        return self.variables.expect or self.lab.release

    def _require_plugins(self, scenario: Scenario) -> None:
        for plugin in missing_plugins(self.lab.shell(CONTROLLER), scenario.plugins):
            since = release_data()["plugins"].get(plugin)
            if since and self.release < Release.parse(since):
                raise NotApplicable(
                    f"Slurm {self.version} has no {plugin}, which arrives in {since}"
                )
            raise LabError(f"Slurm {self.release} should have {plugin}, but this build lacks it")

    @contextlib.contextmanager
    def context(self, request: CheckRequest) -> Iterator[LabContext]:
        portable, case = request.portable, request.case
        scenario = read_scenario(request.scenario())
        if not self.version:
            self._mounts += request.mounts()
        self.open()
        self._require_plugins(scenario)
        self._enter(scenario)
        if portable and case:
            require_needs(portable, case, Facts(Commands(self.lab.shell(LOGIN))))
        partition = case.name if case and portable and portable.over == "partitions" else ""
        context = LabContext(self.lab, self.release, case, partition, self._switcher.ansible)
        if not context.prepare(request.needs_hosts_time):
            self._switcher.mark_dirty()
            self._switcher.enter(scenario.folder)
            context = LabContext(self.lab, self.release, case, partition, self._switcher.ansible)
            if not context.prepare():
                nodes = (it for it in context.watch.nodes.values() if not it.idle)
                states = "; ".join(f"{it.name} is {it.state} ({it.reason})" for it in nodes)
                raise LabError(
                    f"{scenario.source}: a node is out of service from the start. {states}"
                )
        spec = self._specs[scenario.folder]
        context.covers = [
            f"script {it}" for it in loaded_scripts(spec.role_files, spec.conf.settings)
        ]
        context.clock.require_time(case.seconds if case else 0)
        if case and case.options and case.user == "alice":
            _require_a_way_in(context, scenario)
        yield context
        try:
            context.clean_up()
        except BaseException:
            self._switcher.mark_dirty()
            raise
        self._switcher.note_health()
        if context.has_used_root:
            self._switcher.doubt()
        context.confirm_clean_up()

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
        if scenario.folder not in self._specs:
            roles = self._roles.changes() if self._roles else None
            spec = make_spec(scenario, overlay, self._nodes, self.lab.release, roles=roles)
            self._specs[scenario.folder] = spec

    def conclude(self) -> None:
        """The lab is removed only once the result is stored, so there is nothing to do yet."""

    def close(self) -> None:
        self._switcher.ansible.close()
        if self._claim and self._is_ours:
            if self.variables.keep:
                self._claim.keep()
            else:
                self._claim.remove()


def _require_a_way_in(context: LabContext, twin: Scenario) -> None:
    """Raise if a twin refuses a plain job.

    A site's own rules may ask more of a job than the twin could guess.
    """
    has_rules = twin.accounting.qos or any(name.endswith(".lua") for name in twin.files)
    if has_rules and not (done := context.slurm("alice").dry_run()).ok:
        raise LabError(
            f"the site's rules refuse a plain job here: {done.output}\nGive its options with "
            "lab_site_job, or as a target in lab_site_inventory."
        )
