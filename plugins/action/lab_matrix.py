"""Clears the last matrix's results, or runs the matrix and gives its verdict."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.app.matrix_run import MatrixRun
from slurmlab.cluster.variables import Variables
from slurmlab.core.errors import LabError


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        # The preflight names a variable that can't be read, once the last results are gone.
        run = MatrixRun(self.all_variables(is_lenient=True), self.playbook_pid)
        if arguments["state"] == "cleared":
            run.begin()
            return {}
        matrix = run.run(self.say)
        self.say(f"\n{matrix.summary()}\nResults: {run.folder.path / 'matrix.html'}")
        if matrix.verdict != "passed":
            raise LabError(f"The matrix is {matrix.verdict}.")
        return {}
