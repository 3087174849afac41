"""Puts an edited spec in force, and keeps the lab's jobs and accounting."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.cluster.variables import Variables
from slurmlab.core import channel
from slurmlab.lab.apply import Application
from slurmlab.lab.cluster import Lab, Manifest
from slurmlab.scenarios.spec import ClusterSpec


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        spec, previous = ClusterSpec.from_data(arguments["spec"]), Manifest(**arguments["previous"])
        application = Application(Lab(variables.name), previous, spec, arguments["for_a_check"])
        has_changed = application.carry_out(self.notice)
        if has_changed:
            channel.emit(channel.Event("applied", application.action))
        return {"changed": has_changed, "action": application.action}
