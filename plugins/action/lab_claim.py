"""Locks the lab's name for this run."""

from itertools import chain
from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.cluster.variables import Variables
from slurmlab.lab import doctor, resources
from slurmlab.lab.claims import Claim
from slurmlab.lab.cluster import Lab


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        doctor.require_engine()
        claim = Claim(variables.name, self.playbook_pid)
        match arguments["state"]:
            case "new":
                return {"changed": claim.start_afresh() | claim.remove_helpers()}
            case "absent":
                changed = claim.remove() | claim.remove_helpers()
                labs = [variables.name, *claim.helpers()]
                for it in chain.from_iterable(map(resources.owned, labs)):
                    self._display.warning(
                        f"The engine will not remove the empty {it.kind} {it.name}. It does no "
                        "harm, and down.yml can remove it once Docker has been restarted."
                    )
                return {"changed": changed}
            case "kept":
                claim.keep()
            case "existing":
                claim.require_lab()
                Lab(variables.name).connect_all()
                claim.keep()
        return {}
