"""What a lab should run, and whether it already does."""

import dataclasses

from slurmlab.cluster.variables import DEFAULT_NODES, Variables
from slurmlab.core.processes import Say
from slurmlab.lab import daemons, fingerprint, jumps
from slurmlab.lab.cluster import Lab, Manifest
from slurmlab.lab.roles import provision
from slurmlab.lab.roles.record import NOTHING_GIVEN, Given
from slurmlab.lab.staging import digest
from slurmlab.scenarios import catalog
from slurmlab.scenarios.scenario import read_scenario
from slurmlab.scenarios.spec import ClusterSpec, make_spec, node_names


def most_nodes(variables: Variables, now: int = 0) -> int:
    """Return how many nodes the largest of the chosen scenarios has. The lab has so many `now`."""
    folders = (catalog.select(variables.scenarios) or catalog.shipped()).values()
    asked = variables.nodes or now or DEFAULT_NODES
    return max(len(node_names(read_scenario(it), asked)) for it in folders)


def spec_for(
    lab: Lab,
    variables: Variables,
    previous: Manifest | None,
    cpus: int = 0,
    roles: str = "",
    given: Given = NOTHING_GIVEN,
    say: Say = lambda _: None,
) -> ClusterSpec:
    """Return what the lab should be.

    It keeps its nodes, its clock and its `roles` unless others are given. Edited roles run again.
    """
    lab_nodes = variables.nodes or (previous.lab_nodes if previous else DEFAULT_NODES)
    scenario, changes = read_scenario(catalog.find(variables.scenario)), None
    if key := roles or (previous.roles if previous else ""):
        nodes = len(node_names(scenario, lab_nodes))
        changes = provision.renewed(lab.name, key, nodes, given, say).changes()
    overlay, release = variables.slurm_conf, lab.release
    spec = make_spec(scenario, overlay, lab_nodes, release, lab.image, cpus, changes)
    spec = dataclasses.replace(spec, overlay_file=variables.slurm_conf_file)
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


def asks_for_another(lab: Lab, variables: Variables, manifest: Manifest, roles: str) -> bool:
    """Tell whether the variables contradict what was applied. One that is left out does not."""
    if roles not in ("", manifest.roles):
        return True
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
