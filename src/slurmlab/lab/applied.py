"""What a lab should run, and whether it already does."""

import dataclasses

from slurmlab.inputs.variables import DEFAULT_NODES, Variables
from slurmlab.lab import daemons, fingerprint
from slurmlab.lab.cluster import Lab, Manifest
from slurmlab.lab.staging import digest
from slurmlab.scenarios import catalog
from slurmlab.scenarios.plan import Plan, make_plan
from slurmlab.scenarios.scenario import read_scenario


def plan_for(lab: Lab, variables: Variables, previous: Manifest | None) -> Plan:
    lab_nodes = variables.nodes or (previous.lab_nodes if previous else DEFAULT_NODES)
    scenario = read_scenario(catalog.find(variables.scenario))
    return make_plan(scenario, variables.slurm_conf, lab_nodes, lab.release)


def is_in_force(lab: Lab, plan: Plan, manifest: Manifest | None) -> bool:
    if not manifest or manifest.digest != digest(plan):
        return False
    return not daemons.casualties(lab, plan.nodes) and not fingerprint.changed_parts(lab, manifest)


def asks_for_another(lab: Lab, variables: Variables, manifest: Manifest) -> bool:
    """Tells whether the variables contradict what was applied. One that is left out does not."""
    overlay = variables.slurm_conf if "lab_slurm_conf" in variables.given else manifest.overlay
    lab_nodes = variables.nodes or manifest.lab_nodes
    if "lab_scenario" not in variables.given and not variables.is_twin:
        return (overlay, lab_nodes) != (manifest.overlay, manifest.lab_nodes)
    scenario = read_scenario(catalog.find(variables.scenario))
    return digest(make_plan(scenario, overlay, lab_nodes, lab.release)) != manifest.digest


def mark_spoilt(lab: Lab) -> None:
    """Makes the next switch start afresh, even to the same scenario."""
    manifest = lab.manifest()
    if manifest:
        lab.write_manifest(dataclasses.replace(manifest, digest=""))
