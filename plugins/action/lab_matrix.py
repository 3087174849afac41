"""A matrix run: `begin` it by clearing old results, or `run` it and give the verdict."""

from typing import Any

from slurmlab.action import LabAction
from slurmlab.errors import LabError
from slurmlab.inputs.variables import Variables
from slurmlab.matrix_run import MatrixRun


class ActionModule(LabAction):
    # The preflight names a variable that can't be read, once the last results are gone.
    is_lenient = True

    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        run = MatrixRun(variables, self.playbook_pid)
        if arguments["step"] == "begin":
            run.begin()
            return {}
        matrix = run.run(self.say)
        self.say(f"\n{matrix.summary()}\nResults: {run.folder.path / 'matrix.html'}")
        if matrix.verdict != "passed":
            raise LabError(f"The matrix is {matrix.verdict}.")
        return {}
