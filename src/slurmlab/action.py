"""The base of the Ansible actions in plugins/action."""

import contextlib
import multiprocessing
import os
import signal
import threading
import time
from typing import Any

import docker.errors
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from slurmlab.ansible_variables import plain, variables_in
from slurmlab.errors import LabError, Refused
from slurmlab.inputs.variables import Variables
from slurmlab.playbooks import tell_caller
from slurmlab.sites.inventory import SITE_KEYS
from slurmlab.slurm.masking import Mask

LAB_CONNECTION = "community.docker.docker"


class LabAction(ActionBase):
    """Runs on the control host, inside ansible-playbook, so it costs no module's start."""

    _requires_connection = False
    # True for the one action that may be given a real site, and that has a check mode.
    reaches_sites = False
    # True for those that must work also when some variable can't be read, such as the report's.
    is_lenient = False

    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        raise NotImplementedError

    def run(self, tmp: Any = None, task_vars: Any = None) -> dict[str, Any]:
        self.task_vars = task_vars
        self._mask = Mask()
        if self._task.check_mode and not self.reaches_sites:
            # Skipping every task would end green without having checked anything.
            return {"failed": True, "refused": True, "msg": "The lab has no check mode."}
        threading.Thread(target=_end_with, args=(self.playbook_pid,), daemon=True).start()
        try:
            if not self.reaches_sites:
                self._refuse_a_site()
            arguments = plain(self._task.args)
            is_lenient = self.is_lenient or arguments.get("playbook") == "down"
            variables = variables_in(task_vars, self._templar, is_lenient)
            with contextlib.suppress(LabError):
                self._mask.learn(variables.slurm_conf)
            outcome = self.perform(variables, **arguments)
        except (LabError, docker.errors.DockerException, OSError) as error:
            message = self._mask.text(str(error))
            tell_caller(message)
            return {"failed": True, "refused": isinstance(error, Refused), "msg": message}
        # With -v, Ansible prints what a task returns.
        hidden = {"_ansible_no_log": True} if self._mask.data(outcome) != outcome else {}
        return {"changed": False} | outcome | hidden

    @property
    def playbook_pid(self) -> int:
        parent = multiprocessing.parent_process()
        return parent.pid if parent and parent.pid else os.getpid()

    def say(self, text: str) -> None:
        Display().display(self._mask.text(text))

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


def _end_with(playbook_pid: int) -> None:
    """A task has a process group of its own, which would outlive a killed playbook."""
    while os.getppid() == playbook_pid:
        time.sleep(0.1)
    os.killpg(0, signal.SIGTERM)
