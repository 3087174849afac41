"""Checks the lab_* variables, and the scenarios that they name, before anything is changed."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.clients.description import read_client
from slurmlab.clients.situations import SITUATIONS, select
from slurmlab.cluster.variables import Variables
from slurmlab.scenarios import catalog
from slurmlab.scenarios.effects import refuse_mistakes
from slurmlab.scenarios.scenario import read_scenario
from slurmlab.scenarios.spec import make_spec
from slurmlab.slurm.releases import Release
from slurmlab.twins.config import make_config
from slurmlab.twins.folder import unedited_record
from slurmlab.upgrades.dump import require_sql

# Stands for a Slurm that has not been looked at yet, and that may have options of its own.
ANY_RELEASE = Release(99, 12)


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        playbook = arguments["playbook"]
        # A variable that can't be read must not keep a lab alive.
        variables = self.all_variables(is_lenient=playbook == "down")
        if playbook == "down":
            variables.check_names("down")
            return {}
        variables.check(playbook)
        for sentence in variables.unused(playbook):
            self.say(sentence)
        if playbook == "client" or variables.given.keys() & {"lab_client", "lab_situations"}:
            read_client(variables.client, SITUATIONS)
            select(variables.situations)
        if variables.site_db:
            require_sql(variables.site_db)
        if variables.is_twin:
            make_config(variables)
            unedited_record(variables.twin_folder)
            for release in _releases(variables, playbook):
                refuse_mistakes(variables.slurm_conf, release)
        else:
            _check_scenarios(variables, playbook)
        is_chosen = variables.is_twin or "lab_scenario" in variables.given
        return {
            "keep": variables.keep,
            "scenario": variables.scenario if is_chosen else None,
            "scenarios": variables.scenarios or None,
        }


def _check_scenarios(variables: Variables, playbook: str) -> None:
    folders = list(catalog.select(variables.scenarios).values())
    if playbook in ("apply", "up", "scenario", "upgrade"):
        folders = [catalog.find(variables.scenario)]
    overlay, releases = variables.slurm_conf, _releases(variables, playbook)
    for scenario in map(read_scenario, folders or [catalog.find("plain")]):
        for release in releases:
            make_spec(scenario, overlay, 1, release)


def _releases(variables: Variables, playbook: str) -> list[Release]:
    """Return the releases that the run will meet, as far as they can be told before an image is
    built.
    """
    if playbook in ("apply", "scenario"):
        return [ANY_RELEASE]
    if playbook == "upgrade":
        # What a later Slurm refuses is a finding of the rehearsal, and no mistake in the input.
        return [variables.upgrade_path[0].release or ANY_RELEASE]
    sources = variables.slurms.values() if playbook == "matrix" else [variables.slurm]
    return sorted({source.release or ANY_RELEASE for source in sources})
