"""The run's report folder: `begin` it, record why the run `stopped`, or give the `verdict`."""

from typing import Any

from slurmlab.action import LabAction
from slurmlab.errors import LabError
from slurmlab.inputs.variables import Variables
from slurmlab.results.folder import ReportFolder
from slurmlab.results.summary import summarise, verdict_line


class ActionModule(LabAction):
    is_lenient = True

    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        folder = ReportFolder(variables.report_dir)
        is_private = "lab_site_conf" in variables.given
        match arguments["step"]:
            case "begin":
                folder.begin(self.playbook_pid, is_private=is_private)
            case "stopped":
                folder.stop(self.playbook_pid, arguments["because"], is_private)
            case "verdict":
                result = folder.load(self.playbook_pid)
                self.say(summarise(result, folder.path))
                if result.verdict != "passed":
                    raise LabError(verdict_line(result))
            case other:
                raise ValueError(other)
        return {}
