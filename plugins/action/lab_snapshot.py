"""Backs up the accounting database or the controller's state, or restores it."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.cluster.variables import Variables
from slurmlab.lab.cluster import Lab
from slurmlab.upgrades import backup


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        lab, is_saved = Lab(variables.name), arguments["state"] == "saved"
        if arguments["of"] == "database":
            work = backup.save_database if is_saved else backup.restore_database
            work(lab, arguments["database"])
        else:
            (backup.save_state if is_saved else backup.restore_state)(lab)
        return {"changed": True}
