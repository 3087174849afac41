"""The nodes and mounts to start with: those that the lab has, or else those that it will need."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.cluster.variables import DEFAULT_NODES, Variables
from slurmlab.lab import mounts
from slurmlab.lab.cluster import Lab
from slurmlab.scenarios import catalog
from slurmlab.scenarios.scenario import read_scenario
from slurmlab.scenarios.spec import node_names


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        scenario = read_scenario(catalog.find(variables.scenario))
        needed = node_names(scenario, variables.nodes or DEFAULT_NODES)
        lab = Lab(variables.name)
        folders = mounts.in_force(lab, [mounts.check_mount(it) for it in variables.mounts])
        return {"nodes": lab.nodes or needed, "compose": mounts.compose_settings(folders)}
