"""Runs a container for each of the hosts, and removes the lab's others."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.cluster.variables import Variables
from slurmlab.lab.cluster import Lab
from slurmlab.lab.containers import bring_up
from slurmlab.scenarios.hosts import Host


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        hosts = [Host(**it) for it in arguments["hosts"]]
        lab = Lab(variables.name)
        return {"changed": bring_up(lab, hosts, arguments["override"])}
