"""Clears the last matrix's results, or runs the matrix and gives its verdict."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.app.ansible_variables import own_variables
from slurmlab.app.matrix_run import MatrixRun
from slurmlab.cluster.variables import Variables

NEXT_STEP = "Next: open the matrix, whose cells lead to each check and its evidence."


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        # The preflight names a variable that can't be read, once the last results are gone.
        run = MatrixRun(self.all_variables(is_lenient=True), self.playbook_pid)
        if arguments["state"] == "cleared":
            run.begin()
            return {}
        matrix = run.run(self.say, own_variables(self._task.get_play()))
        step = "" if matrix.verdict == "passed" else f"{NEXT_STEP}\n"
        summary = f"{matrix.summary()}\n{step}Results: {run.folder.path / 'matrix.html'}"
        return self.conclude(summary, matrix.verdict, f"The matrix is {matrix.verdict}.")
