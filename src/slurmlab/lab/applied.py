"""What a lab should run, and whether it already does."""

import dataclasses

from slurmlab.cluster.variables import DEFAULT_NODES, Variables
from slurmlab.lab import daemons, fingerprint, jumps
from slurmlab.lab.cluster import Lab, Manifest
from slurmlab.lab.staging import digest
from slurmlab.scenarios import catalog
from slurmlab.scenarios.scenario import read_scenario
from slurmlab.scenarios.spec import ClusterSpec, make_spec


def spec_for(
    lab: Lab, variables: Variables, previous: Manifest | None, cpus: int = 0
) -> ClusterSpec:
    """Return what the lab should be. It keeps its nodes and its clock unless others are given."""
    lab_nodes = variables.nodes or (previous.lab_nodes if previous else DEFAULT_NODES)
    scenario = read_scenario(catalog.find(variables.scenario))
    spec = make_spec(scenario, variables.slurm_conf, lab_nodes, lab.release, lab.image, cpus)
    clock = variables.clock or (previous.clock if previous else "movable")
    if clock == "movable" and not jumps.has_library(lab):
        return dataclasses.replace(spec, without_effect=[*spec.without_effect, jumps.NO_LIBRARY])
    return dataclasses.replace(spec, clock=clock)


def is_active(lab: Lab, spec: ClusterSpec, manifest: Manifest | None) -> bool:
    if not manifest or manifest.digest != digest(spec):
        return False
    return not daemons.dead_services(lab, spec.nodes) and not fingerprint.changed_parts(
        lab, manifest
    )


def asks_for_another(lab: Lab, variables: Variables, manifest: Manifest) -> bool:
    """Tell whether the variables contradict what was applied. One that is left out does not."""
    overlay = variables.slurm_conf if "lab_slurm_conf" in variables.given else manifest.overlay
    if "lab_scenario" not in variables.given and not variables.is_twin:
        asked = (overlay, variables.nodes or manifest.lab_nodes, variables.clock or manifest.clock)
        return asked != (manifest.overlay, manifest.lab_nodes, manifest.clock)
    whole = Variables({**variables.given, "lab_slurm_conf": overlay})
    return digest(spec_for(lab, whole, manifest)) != manifest.digest


def mark_dirty(lab: Lab) -> None:
    """Make the next switch start afresh, even to the same scenario."""
    manifest = lab.manifest()
    if manifest:
        lab.write_manifest(dataclasses.replace(manifest, digest=""))
