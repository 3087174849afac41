"""Checks the lab_* variables, and the scenarios that they name, before anything is changed."""

from typing import Any

from slurmlab.action import LabAction
from slurmlab.clients.description import read_client
from slurmlab.clients.situations import SITUATIONS, select
from slurmlab.images.sources import known_versions
from slurmlab.inputs.variables import Variables
from slurmlab.releases import Release
from slurmlab.scenarios import catalog
from slurmlab.scenarios.plan import make_plan
from slurmlab.scenarios.scenario import read_scenario
from slurmlab.twins.draft import make_draft
from slurmlab.twins.folder import unedited_record


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        playbook = arguments["playbook"]
        if playbook == "down":
            variables.check_names("down")
            return {}
        variables.check(playbook)
        if playbook == "client" or variables.given.keys() & {"lab_client", "lab_situations"}:
            read_client(variables.client, SITUATIONS)
            select(variables.situations)
        if variables.is_twin:
            make_draft(variables)
            unedited_record(variables.twin_folder)
        else:
            _check_scenarios(variables, playbook)
        return {"name": variables.name, "keep": variables.keep}


def _check_scenarios(variables: Variables, playbook: str) -> None:
    # Any release will do: what depends on it can only be told in the lab.
    release = Release.parse(known_versions()[-1])
    folders = list(catalog.select(variables.scenarios).values())
    if playbook in ("up", "scenario"):
        folders = [catalog.find(variables.scenario)]
    for folder in folders or [catalog.find("plain")]:
        make_plan(read_scenario(folder), variables.slurm_conf, 1, release)
