"""Has pytest take the lab through the stages of an upgrade, and check it after each."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.app.launch import require_result, run_in_labs
from slurmlab.cluster.variables import Variables
from slurmlab.core.paths import ROOT


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        # The shipped checks answer for the stages, so a user's own come on top.
        own = (it for it in variables.checks if not it.is_relative_to(ROOT / "verify"))
        checks = [str(it) for it in (ROOT / "verify" / "upgrade", *own)]
        plan = {key: arguments[key] for key in ("builds", "conversions")}
        given = {
            "lab_checks": checks,
            "lab_parallel": 1,
            "lab_scenario": plan["builds"][0]["scenario"],
        }
        variables, plan["keeps_lab"] = Variables({**variables.given, **given}), variables.keep
        output = run_in_labs(variables, self.progress, {"upgrade": plan})
        self._display.v("\n".join(output))
        require_result(variables, output)
        return {}
