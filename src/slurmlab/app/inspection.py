"""`slurmlab status` and `slurmlab logs`. Both only look, so they work during a run too."""

import collections
import contextlib
import sys
from datetime import timedelta

from slurmlab.core.clock import HOST_CLOCK
from slurmlab.core.errors import LabError
from slurmlab.images.engine import engine
from slurmlab.lab import daemons, jumps, owners, resources
from slurmlab.lab.apply import was_cut_short
from slurmlab.lab.cluster import Lab
from slurmlab.lab.logs import LogReader
from slurmlab.lab.roles.record import Record
from slurmlab.scenarios.hosts import CONTROLLER

SECONDS_BETWEEN_READS = 0.25


def status(name: str | None) -> str:
    containers = engine().api.containers(all=True, filters={"label": resources.OWNER})
    owner_of = {it["Labels"][resources.PROJECT]: it["Labels"][resources.OWNER] for it in containers}
    if name and name not in owner_of:
        raise LabError(f"No lab named {name} exists. Start one with `slurmlab up --name {name}`.")
    blocks = [
        "\n  ".join(_describe(Lab(it)))
        if owners.is_ours(owner_of[it])
        else f"{it}: belongs to another checkout, {owners.home_of(owner_of[it])}"
        for it in ([name] if name else sorted(owner_of))
    ]
    return "\n".join(blocks) or "No lab exists. Start one with `slurmlab up`."


def _describe(lab: Lab) -> list[str]:
    members = lab.members()
    if CONTROLLER not in members or not members[CONTROLLER].running:
        return [f"{lab.name}: stopped. `slurmlab up --name {lab.name}` brings it back."]
    lines = []
    try:
        manifest, spec = lab.manifest(), lab.spec()
        dead = daemons.dead_services(lab, lab.nodes)
        state = "starting" if not manifest else "partly down" if dead else "running"
        lines += [f"{lab.name}: {state}, Slurm {lab.version}", f"hosts: {', '.join(members)}"]
        if not manifest:
            return lines
        lines.append(f"scenario: {manifest.scenario}" + (f" ({spec.folder})" if spec else ""))
        lines += [f"your settings: {', '.join(manifest.overlay)}"] if manifest.overlay else []
        lines += [it.description.partition(". Its log")[0] for it in dead]
        if was_cut_short(lab):
            lines.append("an apply is under way, or was cut short. The next takes that back")
        if ahead := jumps.seconds_ahead(lab):
            lines.append(f"clock: {timedelta(seconds=ahead)} ahead of this host")
        if not any(it.description.startswith("slurmctld") for it in dead):
            lines.append(f"nodes: {_tally(lab, 'sinfo --all -Nho %N,%T | sort -u | cut -d, -f2')}")
            lines.append(f"jobs: {_tally(lab, 'squeue --all -ho %T')}")
        if manifest.roles:
            record = Record.load(manifest.roles)
            edited = "" if record.is_current else " (edited since; run `slurmlab apply`)"
            lines.append(f"roles: {', '.join(record.names)}{edited}")
        lab.require_current_packages()
    except LabError as error:
        # A run may be switching it, or removing it, just now.
        lines += [f"{'' if lines else lab.name + ': '}{str(error).splitlines()[0]}"]
    return lines


def _tally(lab: Lab, command: str) -> str:
    states = collections.Counter(lab.shell(CONTROLLER).must(command).lower().split())
    return ", ".join(f"{count} {state}" for state, count in states.most_common()) or "none"


def show_logs(name: str, host: str | None, lines: int | None, follows: bool) -> None:
    reader = LogReader(Lab(name), host)
    sys.stdout.writelines(reader.read(lines))
    with contextlib.suppress(KeyboardInterrupt):
        while follows:
            sys.stdout.flush()
            HOST_CLOCK.sleep(SECONDS_BETWEEN_READS)
            sys.stdout.writelines(reader.read())
    sys.stdout.flush()
