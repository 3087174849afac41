"""Clears the run's report folder, records why the run stopped, or gives the verdict."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.cluster.variables import Variables
from slurmlab.results.folder import ReportFolder
from slurmlab.results.summary import summarise, verdict_line


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        folder = ReportFolder(variables.report_dir)
        is_private = arguments["private"]
        match arguments["state"]:
            case "cleared":
                folder.begin(self.playbook_pid, is_private=is_private)
            case "stopped":
                folder.stop(self.playbook_pid, arguments["reason"], is_private)
            case "judged":
                result = folder.load(self.playbook_pid)
                summary = summarise(result, folder.path)
                return self.conclude(summary, result.verdict, verdict_line(result))
        return {}
