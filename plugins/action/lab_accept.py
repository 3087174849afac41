"""Accepts the inventory's site, or in check mode prints the plan. Ansible connects to nothing."""

from collections.abc import Mapping
from typing import Any

from slurmlab.action import LabAction
from slurmlab.ansible_variables import for_a_site, plain
from slurmlab.checking.launch import require_result, run_pytest
from slurmlab.errors import InputError, LabError, Refused
from slurmlab.inputs.variables import Variables
from slurmlab.lab import locks
from slurmlab.results.folder import ReportFolder
from slurmlab.results.model import Result
from slurmlab.results.summary import summarise, verdict_line
from slurmlab.sites.inventory import CONNECTION_KEYS, read_site


class ActionModule(LabAction):
    reaches_sites = True

    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        in_play = self.task_vars["ansible_play_hosts_all"]
        hosts = [str(it) for it in self.task_vars["groups"].get("login", []) if it in in_play]
        variables = for_a_site(variables, hosts)
        if self._task.check_mode:
            return self._plan(variables, self._site(hosts, variables))
        locks.acquire(f"The site {''.join(hosts)}", self.playbook_pid)
        folder = ReportFolder(variables.report_dir)
        folder.begin(self.playbook_pid)
        try:
            require_result(
                variables, run_pytest(variables, self.say, self._site(hosts, variables))[1]
            )
        except Refused:
            raise
        except LabError as error:
            folder.stop(self.playbook_pid, str(error))
        result = Result.load(folder.path)
        self.say(summarise(result, folder.path))
        if result.verdict != "passed":
            raise LabError(verdict_line(result))
        return {}

    def _plan(self, variables: Variables, site: Mapping[str, object]) -> dict[str, Any]:
        status, output = run_pytest(variables, self.say, site)
        said = "\n".join(output).rpartition("_pytest.outcomes.Exit: ")[2].strip("! \n")
        if status:
            raise LabError(said)
        self.say(said)
        return {}

    def _site(self, hosts: list[str], variables: Variables) -> dict[str, object]:
        variables.check("accept")
        if len(hosts) != 1:
            raise InputError(
                f"The inventory has {len(hosts)} hosts in the group login, and needs one. "
                "Give it with -i SITE, or choose one with --limit. "
                "inventory/example-site.yml shows the form."
            )
        given = self._variables_of(hosts[0], "site_", *CONNECTION_KEYS)
        read_site(hosts[0], given)
        return {"name": hosts[0], "variables": given, "only_plans": self._task.check_mode}

    def _variables_of(self, host: str, *prefixes: str) -> dict[str, Any]:
        of_host = self.task_vars["hostvars"][host]
        return {
            str(key): plain(of_host[key]) for key in of_host if key.lower().startswith(prefixes)
        }
