"""The base of the Ansible actions in plugins/action."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Mapping
from typing import Any

import docker.errors
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from slurmlab.errors import LabError, Refused
from slurmlab.inputs.variables import PREFIXES, Variables
from slurmlab.playbooks import tell_caller
from slurmlab.sites.inventory import SITE_KEYS

LAB_CONNECTION = "community.docker.docker"


class LabAction(ActionBase):
    """Runs on the control host, inside ansible-playbook, so it costs no module's start."""

    _requires_connection = False
    # True for the one action that may be given a real site, and that has a check mode.
    reaches_sites = False

    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        raise NotImplementedError

    def run(self, tmp: Any = None, task_vars: Any = None) -> dict[str, Any]:
        self.task_vars = task_vars
        if self._task.check_mode and not self.reaches_sites:
            # Skipping every task would end green without having checked anything.
            return {"failed": True, "refused": True, "msg": "The lab has no check mode."}
        threading.Thread(target=_end_with, args=(self.playbook_pid,), daemon=True).start()
        try:
            if not self.reaches_sites:
                self._refuse_a_site()
            outcome = self.perform(self._variables(task_vars), **plain(self._task.args))
        except (LabError, docker.errors.DockerException, OSError) as error:
            message = str(error)
            tell_caller(message)
            return {"failed": True, "refused": isinstance(error, Refused), "msg": message}
        return {"changed": False} | outcome

    @property
    def playbook_pid(self) -> int:
        parent = multiprocessing.parent_process()
        return parent.pid if parent and parent.pid else os.getpid()

    def say(self, text: str) -> None:
        Display().display(text)

    def _refuse_a_site(self) -> None:
        groups, hostvars = self.task_vars["groups"], self.task_vars["hostvars"]
        for host in groups["all"]:
            is_container = hostvars[host].get("ansible_connection") == LAB_CONNECTION
            is_site = host in groups.get("login", ()) or {*SITE_KEYS} & {*hostvars[host]}
            if is_site and not is_container:
                raise Refused(
                    f"{host} is not one of the lab's containers, and only playbooks/accept.yml "
                    "takes a site's inventory. Nothing was changed."
                )

    def _variables(self, task_vars: Mapping[str, Any]) -> Variables:
        given = {name: it for name, it in task_vars.items() if name.lower().startswith(PREFIXES)}
        for name, value in given.items():
            is_reference = isinstance(value, str) and value.lstrip().startswith("{{")
            # Braces in a setting are text. As a whole, it may still name another variable.
            if name != "lab_slurm_conf" or is_reference:
                given[name] = self._templar.template(value)
        return Variables(plain(given))


def plain(value: Any) -> Any:
    """Without Ansible's subclasses of the built-in types."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    kinds = (kind for kind in (bool, int, float, str) if isinstance(value, kind))
    return next((kind(value) for kind in kinds), value)


def _end_with(playbook_pid: int) -> None:
    """A task has a process group of its own, which would outlive a killed playbook."""
    while os.getppid() == playbook_pid:
        time.sleep(0.1)
    os.killpg(0, signal.SIGTERM)
