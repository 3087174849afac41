"""Applies the user's own roles, unless their inputs are unchanged."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.app.ansible_variables import for_roles
from slurmlab.cluster.variables import Variables
from slurmlab.lab import applied
from slurmlab.lab.cluster import Lab
from slurmlab.lab.roles import provision


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        lab, said = Lab(variables.name), []

        def say(text: str) -> None:
            said.append(text)
            self.progress(text)

        record = provision.provide(
            lab.name,
            variables.roles,
            arguments["image"] or lab.image,
            applied.most_nodes(variables, len(lab.nodes)),
            for_roles(self._task.get_play()),
            say,
        )
        return {"changed": bool(said), "key": record.key}
