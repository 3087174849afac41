"""Makes the twin's scenario folder for the Slurm in `image`, and says how it differs."""

from dataclasses import asdict
from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.cluster.variables import Variables
from slurmlab.lab.cluster import Lab
from slurmlab.results.summary import change_lines, finding_lines
from slurmlab.twins.folder import make_twin, take_lua


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        image, folder = arguments["image"] or Lab(variables.name).image, variables.twin_folder
        if not arguments["image"] and take_lua(variables, image, folder):
            return {}
        record, is_new = make_twin(variables, image, arguments["checked"], folder)
        lines = [f"The twin is in {variables.twin_folder}. It differs from the site so:"]
        self.say("\n".join([*lines, *change_lines(asdict(record)), *finding_lines(asdict(record))]))
        return {"changed": is_new}
