"""Reads the scenario, lays the settings over each other, and compares with what is in force."""

from dataclasses import asdict
from typing import Any

from slurmlab.action import LabAction
from slurmlab.inputs.variables import Variables
from slurmlab.lab import applied, daemons, switch
from slurmlab.lab.cluster import Lab, Manifest


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        with Lab(variables.name) as lab:
            previous = lab.manifest()
            plan = applied.plan_for(lab, variables, previous)
            for sentence in plan.without_effect:
                self.say(sentence)
            in_force = applied.is_in_force(lab, plan, previous)
            may_resume = arguments["resumes"] and not in_force
            return plan.for_template() | {
                "in_force": in_force,
                "has_stopped": bool(may_resume and previous and _has_stopped(lab, previous)),
                "previous": previous and asdict(previous),
                "nodes_meanwhile": max(lab.nodes, plan.nodes, key=len),
            }


def _has_stopped(lab: Lab, previous: Manifest) -> bool:
    return not switch.was_interrupted(lab, previous) and bool(
        daemons.casualties(lab, previous.nodes)
    )
