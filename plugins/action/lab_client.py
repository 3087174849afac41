"""Judges the client in lab_client, and writes the results."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.clients.kit import Kit
from slurmlab.cluster.variables import Variables


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        Kit(variables, self.playbook_pid, self.progress).run()
        return {}
