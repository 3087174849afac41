"""One `step` of a switch of scenario. roles/scenario gives their order."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from slurmlab.action import LabAction
from slurmlab.inputs.variables import Variables
from slurmlab.lab import applied, notices, saving, staging, switch
from slurmlab.lab.cluster import Lab, Manifest
from slurmlab.scenarios.plan import Plan


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        with Lab(variables.name) as lab:
            match arguments["step"]:
                case "stage":
                    plan = applied.plan_for(lab, variables, lab.manifest())
                    staging.stage(lab, plan, arguments["slurm_conf"])
                case "save":
                    return self._save(lab, Manifest(**arguments["previous"]))
                case "activate":
                    plan = applied.plan_for(lab, variables, lab.manifest())
                    self._activate(lab, plan, saving.Work(**arguments["ends"]))
                case "roll back":
                    if lost := switch.roll_back(lab, Manifest(**arguments["to"])):
                        self._tell(f"Requeued if possible, or cancelled: {saving.listed(lost)}.")
                case other:
                    raise ValueError(other)
        return {"changed": True}

    def _save(self, lab: Lab, previous: Manifest) -> dict[str, Any]:
        work = saving.find_work(lab, previous)
        if work:
            self._tell(saving.save(lab, previous, work))
        return {"changed": bool(work), "work": asdict(work)}

    def _activate(self, lab: Lab, plan: Plan, work: saving.Work) -> None:
        def tell_of(kind: str, jobs: list[str]) -> None:
            if jobs:
                self._tell(f"Ended these {kind} jobs of the lab {lab.name}: {saving.listed(jobs)}.")

        switch.activate(lab, plan, before_ending_jobs=lambda: tell_of("running", work.running))
        tell_of("waiting", work.waiting)

    def _tell(self, sentence: str) -> None:
        self.say(sentence)
        if file := self._task.args["notices"]:
            notices.append(Path(file), sentence)
