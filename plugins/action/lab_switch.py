"""One `step` of a switch of scenario. roles/scenario gives their order."""

from typing import Any

from slurmlab.action import LabAction
from slurmlab.inputs.variables import Variables
from slurmlab.lab import applied, staging, switch
from slurmlab.lab.cluster import Lab, Manifest


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        with Lab(variables.name) as lab:
            if arguments["step"] == "roll back":
                switch.roll_back(lab, Manifest(**arguments["to"]))
                return {"changed": True}
            plan = applied.plan_for(lab, variables, lab.manifest())
            match arguments["step"]:
                case "stage":
                    staging.stage(lab, plan, arguments["slurm_conf"])
                case "activate":
                    switch.activate(lab, plan)
                case other:
                    raise ValueError(other)
        return {"changed": True}
