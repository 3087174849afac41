"""Makes the cluster's spec, and compares it with what the lab runs."""

import secrets
from dataclasses import asdict
from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.app.ansible_variables import for_roles
from slurmlab.cluster.variables import Variables
from slurmlab.core import channel, locks
from slurmlab.core.errors import InputError
from slurmlab.lab import applied, daemons, mounts, reset
from slurmlab.lab.apply import running_spec
from slurmlab.lab.claims import subject_of
from slurmlab.lab.cluster import Lab, Manifest
from slurmlab.lab.roles.record import NOTHING_GIVEN
from slurmlab.scenarios.spec import ClusterSpec
from slurmlab.twins.record import RECORD_FILE


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        lab = Lab(variables.name)
        # A playbook that has not claimed the lab must not change it under another run.
        locks.acquire(subject_of(lab.name), self.playbook_pid)
        previous = lab.manifest()
        if previous and not channel.is_open():
            lab.require_current_packages()
        if arguments["edit"]:
            variables = _as_last_given(variables, running_spec(lab))
        cpus, roles = arguments["cpus"], arguments["roles"]
        # Roles that the lab keeps take new variables too, but not those of our own playbooks.
        is_kept = previous and previous.roles and not (roles or channel.is_open())
        given = for_roles(self._task.get_play()) if is_kept else NOTHING_GIVEN
        spec = applied.spec_for(lab, variables, previous, cpus, roles, given, self.progress)
        for sentence in spec.without_effect:
            self.say(sentence)
        is_active = not arguments["edit"] and applied.is_active(lab, spec, previous)
        may_resume = arguments["resume"] and not (is_active or arguments["edit"])
        now, before = lab.hosts(), lab.hosts(previous.nodes) if previous else spec.hosts
        return {
            "spec": spec.to_data(),
            "database": f"accounting_{secrets.token_hex(4)}",
            "is_active": is_active,
            "has_stopped": bool(may_resume and previous and _has_stopped(lab, previous)),
            "previous": previous and asdict(previous),
            "hosts": list(map(asdict, spec.hosts)),
            "compose": mounts.compose_settings(mounts.active(lab, [])),
            "hosts_now": list(map(asdict, now)),
            "hosts_before": list(map(asdict, before)),
            "hosts_meanwhile": list(map(asdict, dict.fromkeys([*now, *spec.hosts]))),
            # The spec holds the scenario's files, which -v would print.
            "_ansible_no_log": True,
        }


def _as_last_given(variables: Variables, last: ClusterSpec) -> Variables:
    if "lab_scenario" not in variables.given and RECORD_FILE in last.files:
        raise InputError(
            "This lab is a twin. To apply edits of the site's files, give the lab_site_* variables "
            f"again. For edits of the twin's own, give lab_scenario={last.folder}."
        )
    overlay = last.overlay_file or last.overlay
    earlier = {"lab_scenario": str(last.folder), "lab_slurm_conf": overlay}
    return Variables(earlier | dict(variables.given))


def _has_stopped(lab: Lab, previous: Manifest) -> bool:
    if reset.was_interrupted(lab, previous):
        return False
    return bool(daemons.dead_services(lab, previous.nodes))
