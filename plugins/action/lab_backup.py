"""Saves the changes, jobs and records that a reset would lose."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.cluster.variables import Variables
from slurmlab.lab import saving
from slurmlab.lab.cluster import Lab, Manifest


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        previous = Manifest(**arguments["previous"])
        lab = Lab(variables.name)
        if work := saving.find_work(lab, previous):
            self.notice(saving.save(lab, previous, work))
        return {"changed": bool(work), "running": work.running, "waiting": work.waiting}
