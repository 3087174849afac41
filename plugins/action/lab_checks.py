"""Runs the checks with pytest, and shows each one's outcome as it comes."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.app.launch import require_result, run_in_labs
from slurmlab.cluster.variables import Variables


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        output = run_in_labs(variables, self.progress, {"roles": arguments["roles"]})
        self._display.v("\n".join(output))
        require_result(variables, output)
        return {}
