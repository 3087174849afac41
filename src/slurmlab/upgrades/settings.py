"""What a newer Slurm makes of the user's settings, found before any daemon is replaced."""

from dataclasses import asdict
from pathlib import Path

from slurmlab.cluster.variables import Variables
from slurmlab.lab.roles.record import Record
from slurmlab.lab.sandbox import Sandbox
from slurmlab.lab.staging import render
from slurmlab.scenarios.scenario import read_scenario
from slurmlab.scenarios.spec import ClusterSpec, make_spec
from slurmlab.slurm.settings import Layer
from slurmlab.twins.answers import complaints_in
from slurmlab.twins.record import Finding
from slurmlab.upgrades.plan import CPUS, OWN_SCENARIO, Build


def spec_on(build: Build, overlay: Layer, nodes: int) -> ClusterSpec:
    scenario = read_scenario(Path(build.scenario))
    roles = Record.load(build.roles).changes() if build.roles else None
    return make_spec(scenario, overlay, nodes, build.release, build.image, CPUS, roles)


def findings_on(variables: Variables, old: Build, new: Build) -> list[dict[str, str]]:
    """Return them beside those of a twin, which has put the site's own file to Slurm already."""
    before, after = (spec_on(it, variables.slurm_conf, 1) for it in (old, new))
    where = f"from Slurm {new.version}"
    silent = (it for it in after.without_effect if it not in before.without_effect)
    found = [Finding("a setting", where, "ignores", it) for it in silent]
    is_known = variables.is_twin or Path(new.scenario) == OWN_SCENARIO
    if variables.slurm_conf or not is_known:
        with Sandbox(variables.name, new.image) as sandbox:
            if not sandbox.starts(after, render(after.conf)):
                words = "\n".join(complaints_in(sandbox.logs()))
                found.append(Finding("your settings", where, "refuses", words))
    return list(map(asdict, found))
