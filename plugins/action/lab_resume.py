"""Starts the daemons that have stopped, on the files and the state that they left."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.cluster.variables import Variables
from slurmlab.lab import applied, daemons, restart, saving
from slurmlab.lab.cluster import Lab, Manifest
from slurmlab.lab.roles import unpack


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        manifest = Manifest(**arguments["previous"])
        lab = Lab(variables.name)
        if manifest.roles:
            unpack.onto_hosts(lab, manifest.roles)
        try:
            lost = restart.resume(lab, manifest)
        except daemons.SlurmDied as error:
            self.say(f"The lab {lab.name} can't go on as it was, and starts afresh: {error}")
            return {"changed": True, "suffices": False}
        suffices = not applied.asks_for_another(lab, variables, manifest, arguments["roles"])
        if suffices:
            self.say(
                f"The lab {lab.name} had stopped. It is back in the scenario {manifest.scenario}, "
                "with its files, jobs and accounting."
            )
        if lost:
            self.say(
                "These jobs went down with their nodes, and were requeued if possible, "
                f"or cancelled: {saving.listed(lost)}."
            )
        return {"changed": True, "suffices": suffices}
