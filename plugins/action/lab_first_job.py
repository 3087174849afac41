"""Runs a job, and then makes the new configuration final."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.cluster.variables import Variables
from slurmlab.lab import reset, saving
from slurmlab.lab.cluster import Lab
from slurmlab.scenarios.spec import ClusterSpec


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        lab = Lab(variables.name)
        reset.confirm(lab, ClusterSpec.from_data(arguments["spec"]), arguments["database"])
        if jobs := arguments["ends"]:
            self.notice(saving.ended(lab, "waiting", jobs))
        return {"changed": True}
