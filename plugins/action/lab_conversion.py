"""Loads a dump of the site's accounting database, and has each new Slurm convert it."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.cluster.variables import Variables
from slurmlab.upgrades.conversion import convert
from slurmlab.upgrades.dump import survey
from slurmlab.upgrades.plan import Build


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        if not variables.site_db:
            return {"conversions": []}
        self.progress(f"Reading {variables.site_db} ...")
        dump, builds = survey(variables.site_db), [Build(**it) for it in arguments["builds"]]
        return {"conversions": convert(variables.name, dump, builds, self.progress)}
