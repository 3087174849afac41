"""What a lab should run, and whether it already does."""

import dataclasses

from slurmlab.inputs.variables import DEFAULT_NODES, Variables
from slurmlab.lab import daemons
from slurmlab.lab.cluster import Lab, Manifest
from slurmlab.lab.staging import digest
from slurmlab.scenarios import catalog
from slurmlab.scenarios.plan import Plan, make_plan
from slurmlab.scenarios.scenario import read_scenario

FINGERPRINT = """{
find /etc/slurm -type f -exec sha256sum {} + | sort
scontrol show config | grep -Ev '^(Configuration data|BOOT_TIME|NEXT_JOB_ID)'
scontrol --all show partition; scontrol show reservation
sinfo --all --Node --noheader --format='%N %f %G %w'
sacctmgr --parsable show association; sacctmgr --parsable show qos
} 2>/dev/null | sha256sum"""


def plan_for(lab: Lab, variables: Variables, previous: Manifest | None) -> Plan:
    lab_nodes = variables.nodes or (previous.lab_nodes if previous else DEFAULT_NODES)
    scenario = read_scenario(catalog.find(variables.scenario))
    return make_plan(scenario, variables.slurm_conf, lab_nodes, lab.release)


def is_in_force(lab: Lab, plan: Plan, manifest: Manifest | None) -> bool:
    if not manifest or manifest.digest != digest(plan):
        return False
    return not daemons.casualties(lab, plan.nodes) and manifest.fingerprint == fingerprint(lab)


def fingerprint(lab: Lab) -> str:
    return lab.shell("ctl").must(FINGERPRINT).split()[0]


def mark_spoilt(lab: Lab) -> None:
    """Makes the next switch start afresh, even to the same scenario."""
    manifest = lab.manifest()
    if manifest:
        lab.write_manifest(dataclasses.replace(manifest, digest=""))
