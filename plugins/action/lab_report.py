"""The run's report folder: `begin` it, record why the run `stopped`, or give the `verdict`."""

from typing import Any

from slurmlab.action import LabAction
from slurmlab.errors import LabError
from slurmlab.inputs.variables import Variables
from slurmlab.results.folder import ReportFolder
from slurmlab.results.model import Result
from slurmlab.results.summary import summarise, verdict_line


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        folder = ReportFolder(variables.report_dir)
        match arguments["step"]:
            case "begin":
                folder.begin(self.playbook_pid)
            case "stopped":
                folder.begin(self.playbook_pid, arguments["because"])
            case "verdict":
                result = Result.load(folder.path)
                self.say(summarise(result, folder.path))
                if result.verdict != "passed":
                    raise LabError(verdict_line(result))
            case other:
                raise ValueError(other)
        return {}
