"""Reads the scenario, lays the settings over each other, and compares with what is in force."""

from dataclasses import asdict
from typing import Any

from slurmlab.action import LabAction
from slurmlab.inputs.variables import Variables
from slurmlab.lab import applied
from slurmlab.lab.cluster import Lab


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        with Lab(variables.name) as lab:
            previous = lab.manifest()
            plan = applied.plan_for(lab, variables, previous)
            return plan.for_template() | {
                "in_force": applied.is_in_force(lab, plan, previous),
                "previous": previous and asdict(previous),
                "nodes_meanwhile": max(lab.nodes, plan.nodes, key=len),
            }
