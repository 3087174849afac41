"""Runs the fixed hosts and exactly `nodes`, on `image` or the one that the lab already has."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.cluster.variables import Variables
from slurmlab.lab.cluster import Lab
from slurmlab.lab.containers import bring_up


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        with Lab(variables.name) as lab:
            changed = bring_up(
                lab, arguments["image"], arguments["compute_hosts"], arguments["override"]
            )
        return {"changed": changed}
