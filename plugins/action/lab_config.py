"""Stages a configuration, makes it live, or puts the previous one back."""

import contextlib
from pathlib import Path
from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.cluster.variables import Variables
from slurmlab.lab import reset, saving, staging
from slurmlab.lab.cluster import Lab, Manifest
from slurmlab.lab.roles import unpack
from slurmlab.scenarios.hosts import CONTROLLER
from slurmlab.scenarios.spec import ClusterSpec


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        lab = Lab(variables.name)
        match arguments["state"]:
            case "staged":
                spec = ClusterSpec.from_data(arguments["spec"])
                earlier = arguments.get("previous", {}).get("roles", "")
                with contextlib.ExitStack() as undo:
                    unpack.on_trial(lab, spec.roles, earlier, undo)
                    staging.stage(lab, CONTROLLER, lab.version, spec, Path(arguments["template"]))
                    undo.pop_all()
            case "live":
                reset.go_live(lab, ClusterSpec.from_data(arguments["spec"]))
            case "restored":
                if lost := reset.roll_back(lab, Manifest(**arguments["previous"])):
                    self.notice(f"Requeued if possible, or cancelled: {saving.listed(lost)}.")
        return {"changed": True}
