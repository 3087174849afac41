"""Lets the job end that waits for a host's daemon to be down."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.cluster.variables import Variables
from slurmlab.lab.cluster import Lab
from slurmlab.scenarios.hosts import CONTROLLER
from slurmlab.upgrades import endings


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        endings.let_end(Lab(variables.name).shell(CONTROLLER), arguments["host"])
        return {"changed": True}
