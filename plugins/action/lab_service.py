"""Stops or starts Slurm's daemon on hosts, and keeps its state."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.cluster.variables import Variables
from slurmlab.core import channel
from slurmlab.core.parallel import side_by_side
from slurmlab.lab import replace
from slurmlab.lab.cluster import Lab
from slurmlab.lab.daemons import SlurmDied


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        lab = Lab(variables.name)

        def tell(host: str, state: str) -> None:
            facts = {"daemon": replace.daemon_of(lab, host), "state": state}
            channel.emit(channel.Event("daemon", host, facts))

        def stop(host: str) -> None:
            tell(host, "stopping")
            replace.stop(lab, host)

        def start(host: str) -> None:
            tell(host, "starting")
            try:
                replace.start(lab, host, arguments.get("database", ""))
            except SlurmDied as error:
                channel.emit(channel.Event("refusal", str(error)))
                if not arguments["may_refuse"]:
                    raise
            else:
                tell(host, "started")

        lab.members()
        side_by_side(stop if arguments["state"] == "stopped" else start, arguments["hosts"], 8)
        return {"changed": True}
