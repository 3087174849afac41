"""Locks the lab's name for this run. `to` is what the run means to do with the lab."""

from itertools import chain
from typing import Any

from slurmlab.action import LabAction
from slurmlab.inputs.variables import Variables
from slurmlab.lab import doctor, resources
from slurmlab.lab.claims import Claim


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        doctor.require_engine()
        claim = Claim(variables.name, self.playbook_pid)
        match arguments["to"]:
            case "start afresh":
                return {"changed": claim.start_afresh() | claim.remove_helpers()}
            case "remove":
                changed = claim.remove() | claim.remove_helpers()
                labs = [variables.name, *claim.helpers()]
                for it in chain.from_iterable(map(resources.owned, labs)):
                    self._display.warning(
                        f"The engine will not remove the empty {it.kind} {it.name}. It does no "
                        "harm, and down.yml can remove it once Docker has been restarted."
                    )
                return {"changed": changed}
            case "keep":
                claim.keep()
            case "use":
                claim.require_lab()
                claim.keep()
            case other:
                raise ValueError(other)
        return {}
