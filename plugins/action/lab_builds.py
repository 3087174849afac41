"""Builds an image for each Slurm of an upgrade, and makes the twin for each."""

from dataclasses import asdict, replace
from itertools import pairwise
from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.app.ansible_variables import for_roles
from slurmlab.app.building import provide
from slurmlab.cluster.variables import Variables
from slurmlab.images.build import slurm_version
from slurmlab.lab.applied import most_nodes
from slurmlab.lab.claims import helper_name
from slurmlab.lab.roles import provision
from slurmlab.results.summary import change_lines, finding_lines
from slurmlab.scenarios import catalog
from slurmlab.twins.folder import make_twin
from slurmlab.upgrades.plan import (
    CPUS,
    NODES,
    OWN_SCENARIO,
    Build,
    require_ascent,
    require_same_start,
)
from slurmlab.upgrades.settings import findings_on


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        is_chosen = "lab_scenario" in variables.given
        scenario = str(catalog.find(variables.scenario) if is_chosen else OWN_SCENARIO)
        builds = []
        for source in variables.upgrade_path:
            # An image of the user's is its own base.
            base = "" if source.kind == "image" else variables.base
            image, _ = provide(source, base, variables.added, self.progress)
            builds.append(Build(image, slurm_version(image), scenario))
            require_ascent(builds)
        if variables.is_twin:
            variables = Variables({"lab_site_nodes": NODES, **variables.given})
            builds = [self._with_twin(variables, *it) for it in enumerate(builds)]
            require_same_start(builds)
        nodes = None if variables.is_twin else variables.nodes or NODES
        if variables.roles:
            builds = [self._with_roles(variables, it, nodes) for it in builds]
        builds[1:] = [
            replace(new, findings=findings_on(variables, old, new)) for old, new in pairwise(builds)
        ]
        return {"builds": list(map(asdict, builds)), "nodes": nodes, "cpus": CPUS}

    def _with_roles(self, variables: Variables, build: Build, nodes: int | None) -> Build:
        count = most_nodes(Variables({"lab_scenarios": [build.scenario], "lab_nodes": nodes}))
        own, roles = for_roles(self._task.get_play()), variables.roles
        record = provision.provide(variables.name, roles, build.image, count, own, self.progress)
        return replace(build, roles=record.key)

    def _with_twin(self, variables: Variables, number: int, build: Build) -> Build:
        folder = variables.twin_folder
        if number:
            folder = folder.with_name(helper_name(folder.name, f"step{number}"))
        record = asdict(make_twin(variables, build.image, True, folder)[0])
        lines = [f"The twin for Slurm {build.version} is in {folder}."]
        self.say(
            "\n".join([*lines, *(() if number else change_lines(record)), *finding_lines(record)])
        )
        return Build(build.image, build.version, str(folder))
