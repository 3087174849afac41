"""The base of the Ansible actions in plugins/action.

Each action has a page of the same name in plugins/modules. `ansible-doc` shows that page, and the
action's arguments are validated against it.
"""

import ast
import contextlib
import multiprocessing
import os
import signal
import threading
from typing import Any

import docker.errors
import yaml
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from slurmlab.app.ansible_variables import plain, variables_in
from slurmlab.cluster.options import OPTIONS
from slurmlab.cluster.variables import Variables
from slurmlab.core import channel
from slurmlab.core.clock import HOST_CLOCK
from slurmlab.core.errors import LabError, Refused
from slurmlab.core.paths import ROOT
from slurmlab.lab.roles.record import Record
from slurmlab.results.masking import Mask
from slurmlab.sites.inventory import SITE_KEYS

LAB_CONNECTION = "community.docker.docker"
# A page takes an option of the table by naming this fragment, as in lab_options.name.
FRAGMENT = "lab_options."


class LabAction(ActionBase):
    """It runs on the control host, inside ansible-playbook, so it costs no module's start."""

    _requires_connection = False
    # This is true for the one action that may be given a real site, and that has a check mode.
    reaches_sites = False

    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        """Do the task. `variables` has those of its arguments that are in the table of options."""
        raise NotImplementedError

    def run(self, tmp: Any = None, task_vars: Any = None) -> dict[str, Any]:
        self.task_vars = task_vars
        self._mask = Mask()
        if self._task.check_mode and not self.reaches_sites:
            # Skipping every task would end green without having checked anything.
            return {"failed": True, "refused": True, "msg": "The lab has no check mode."}
        threading.Thread(target=_end_with, args=(self.playbook_pid,), daemon=True).start()
        variables, arguments = self._validated()
        try:
            if not self.reaches_sites:
                self._refuse_a_site()
            self._learn_secrets(variables)
            self._mask.learn(arguments.get("spec", {}).get("overlay", {}))
            if key := arguments.get("spec", {}).get("roles"):
                # Loading it teaches the mask the roles' secrets.
                Record.load(key)
            outcome = self.perform(variables, **arguments)
        except (LabError, docker.errors.DockerException, OSError) as error:
            message = self._mask.text(str(error))
            channel.emit(channel.Event("error", message))
            return {"failed": True, "refused": isinstance(error, Refused), "msg": message}
        # With -v, Ansible prints what a task returns.
        hidden = {"_ansible_no_log": True} if self._mask.data(outcome) != outcome else {}
        return {"changed": False} | outcome | hidden

    def _validated(self) -> tuple[Variables, dict[str, Any]]:
        own, shared = options_on_page(self._task.action.rpartition(".")[2])
        spec = own | {it: {"type": "raw"} for it in shared}
        _, found = self.validate_argument_spec(spec)  # type: ignore[no-untyped-call]
        arguments = {name: plain(it) for name, it in found.items() if it is not None}
        given = {f"lab_{name}": arguments.pop(name) for name in shared if name in arguments}
        return Variables(given), arguments

    def all_variables(self, is_lenient: bool = False) -> Variables:
        """Return every lab_* variable in scope, for an action whose job is to check them."""
        variables = variables_in(self.task_vars, self._templar, is_lenient)
        self._learn_secrets(variables)
        return variables

    def _learn_secrets(self, variables: Variables) -> None:
        with contextlib.suppress(LabError):
            self._mask.learn(variables.slurm_conf)

    @property
    def playbook_pid(self) -> int:
        parent = multiprocessing.parent_process()
        return parent.pid if parent and parent.pid else os.getpid()

    def say(self, text: str) -> None:
        Display().display(self._mask.text(text))

    def conclude(self, summary: str, verdict: str, line: str) -> dict[str, Any]:
        """End the run's output with the summary, and return the task's result."""
        if channel.is_shown():
            channel.emit(channel.Event("ending", self._mask.text(summary)))
        else:
            self.say(summary)
        if verdict == "passed":
            return {}
        channel.emit(channel.Event("error", message := self._mask.text(line)))
        return {"failed": True, "refused": False, "is_verdict": True, "msg": message}

    def progress(self, text: str) -> None:
        """Say it, and pass it on to a matrix that started this playbook."""
        self.say(text)
        channel.emit(channel.Event("progress", self._mask.text(text)))

    def notice(self, text: str) -> None:
        """Say it, and pass it on to the summary of a run that hides this playbook's output."""
        self.say(text)
        channel.emit(channel.Event("notice", self._mask.text(text)))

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


def options_on_page(action: str) -> tuple[dict[str, Any], list[str]]:
    """Return the action's own argument spec, and the names of the table's options that it takes."""
    source = (ROOT / "plugins" / "modules" / f"{action}.py").read_text(encoding="utf-8")
    first = next(it for it in ast.parse(source).body if isinstance(it, ast.Assign))
    page = yaml.load(ast.literal_eval(first.value), yaml.CSafeLoader)
    own = {
        name: {key: it for key, it in option.items() if key != "description"}
        for name, option in page.get("options", {}).items()
    }
    shared = [it.removeprefix(FRAGMENT) for it in page.get("extends_documentation_fragment", ())]
    assert all(f"lab_{it}" in OPTIONS for it in shared), shared
    return own, shared


def _end_with(playbook_pid: int) -> None:
    """Wait for the playbook to die, and then end this task.

    A task has a process group of its own, which would outlive a killed playbook.
    """
    while os.getppid() == playbook_pid:
        HOST_CLOCK.sleep(0.1)
    os.killpg(0, signal.SIGTERM)
