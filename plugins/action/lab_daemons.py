"""Starts Slurm's daemons on the hosts of one role, with empty state."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.cluster.variables import Variables
from slurmlab.lab import reset, saving
from slurmlab.lab.cluster import Lab
from slurmlab.scenarios.spec import ClusterSpec


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        spec = ClusterSpec.from_data(arguments["spec"])
        lab = Lab(variables.name)
        match arguments["role"]:
            case "database":
                reset.start_accounting(lab, spec, arguments["database"])
            case "controller":
                reset.start_controller(lab, spec)
            case "compute":
                if jobs := arguments["ends"]:
                    self.notice(saving.ended(lab, "running", jobs))
                reset.start_nodes(lab, spec)
        return {"changed": True}
