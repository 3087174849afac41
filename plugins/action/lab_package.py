"""Installs a newer Slurm on hosts of a running lab, or takes it off again."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.cluster.variables import Variables
from slurmlab.core import channel
from slurmlab.core.errors import InputError
from slurmlab.lab import replace
from slurmlab.lab.cluster import Lab
from slurmlab.scenarios.spec import ClusterSpec


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        lab, state = Lab(variables.name), arguments["state"]
        for host in arguments["hosts"]:
            if state == "absent":
                replace.uninstall(lab, host, arguments["step"])
            else:
                image, roles = arguments["image"], arguments["roles"]
                replace.install(lab, host, image, arguments["step"], roles)
            channel.emit(channel.Event("package", host, {"state": state}))
        if "spec" in arguments:
            try:
                replace.configure(lab, host, ClusterSpec.from_data(arguments["spec"]))
            except InputError as error:
                channel.emit(channel.Event("refusal", str(error)))
                raise
        return {"changed": True}
