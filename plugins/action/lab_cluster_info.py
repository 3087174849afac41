"""Works out the hosts and mounts to start with: the lab's own, or those it will need."""

from dataclasses import asdict
from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.cluster.variables import DEFAULT_NODES, Variables
from slurmlab.lab import mounts
from slurmlab.lab.cluster import Lab
from slurmlab.scenarios import catalog
from slurmlab.scenarios.hosts import with_nodes
from slurmlab.scenarios.scenario import read_scenario
from slurmlab.scenarios.spec import node_names


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        scenario = read_scenario(catalog.find(variables.scenario))
        needed = node_names(scenario, variables.nodes or DEFAULT_NODES)
        lab = Lab(variables.name)
        folders = mounts.active(lab, [mounts.check_mount(it) for it in variables.mounts])
        hosts = with_nodes(lab.nodes or needed, arguments["image"] or lab.image)
        return {"hosts": list(map(asdict, hosts)), "compose": mounts.compose_settings(folders)}
