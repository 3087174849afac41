"""Makes the cluster's spec, and compares it with what the lab runs."""

import secrets
from dataclasses import asdict
from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.cluster.variables import Variables
from slurmlab.core import locks
from slurmlab.lab import applied, daemons, mounts, reset
from slurmlab.lab.claims import subject_of
from slurmlab.lab.cluster import Lab, Manifest


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        lab = Lab(variables.name)
        # A playbook that has not claimed the lab must not change it under another run.
        locks.acquire(subject_of(lab.name), self.playbook_pid)
        previous = lab.manifest()
        spec = applied.spec_for(lab, variables, previous, arguments["cpus"])
        for sentence in spec.without_effect:
            self.say(sentence)
        is_active = applied.is_active(lab, spec, previous)
        may_resume = arguments["resume"] and not is_active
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


def _has_stopped(lab: Lab, previous: Manifest) -> bool:
    if reset.was_interrupted(lab, previous):
        return False
    return bool(daemons.dead_services(lab, previous.nodes))
