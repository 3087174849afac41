"""Fails if the host can't run a lab. With `verbose`, lists what is in order too."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.cluster.variables import Variables
from slurmlab.core.errors import LabError
from slurmlab.lab import doctor


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        findings = doctor.examine()
        if arguments["verbose"]:
            self.say("\n".join(map(str, [*findings, doctor.compose_finding()])))
        if problems := [str(finding) for finding in findings if finding.status == "problem"]:
            raise LabError("\n".join(problems))
        return {}
