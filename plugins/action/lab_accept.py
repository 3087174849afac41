"""Accepts the inventory's site, or in check mode prints the plan. Ansible connects to nothing."""

from collections.abc import Mapping
from typing import Any

from slurmlab.app import inventory_slips
from slurmlab.app.action import LabAction
from slurmlab.app.ansible_variables import extra_variable_files, for_a_site, plain
from slurmlab.app.launch import require_result, run_pytest, show_progress
from slurmlab.cluster.variables import Variables
from slurmlab.core import locks
from slurmlab.core.errors import InputError, LabError, Refused
from slurmlab.core.paths import ROOT
from slurmlab.results.folder import ReportFolder
from slurmlab.results.model import Result
from slurmlab.results.summary import summarise, verdict_line
from slurmlab.sites import snapshot
from slurmlab.sites.inventory import CONNECTION_KEYS, read_site


class ActionModule(LabAction):
    reaches_sites = True

    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        in_play = self.task_vars["ansible_play_hosts_all"]
        hosts = [str(it) for it in self.task_vars["groups"].get("login", []) if it in in_play]
        variables = for_a_site(self.all_variables(), hosts)
        if self._task.check_mode:
            return self._plan(*self._site(hosts, variables))
        locks.acquire(f"The site {''.join(hosts)}", self.playbook_pid)
        folder = ReportFolder(variables.report_dir)
        folder.begin(self.playbook_pid)
        try:
            variables, site = self._site(hosts, variables)
            listener = show_progress(f"Checks on {hosts[0]}", self.say, hides_skips=True)
            done = run_pytest(variables, {"site": site}, listener)
            require_result(variables, done.output)
        except Refused:
            raise
        except LabError as error:
            folder.stop(self.playbook_pid, str(error))
        result = Result.load(folder.path)
        return self.conclude(summarise(result, folder.path), result.verdict, verdict_line(result))

    def _plan(self, variables: Variables, site: Mapping[str, object]) -> dict[str, Any]:
        done = run_pytest(variables, {"site": site, "only_plans": True}, lambda _: None)
        if not done.first("plan"):
            raise LabError(done.first("error") or "\n".join(done.output[-20:]))
        self.say(done.first("plan"))
        return {}

    def _site(self, hosts: list[str], variables: Variables) -> tuple[Variables, dict[str, object]]:
        """Return the variables for pytest, and the site as it is handed over."""
        variables.check("accept")
        if len(hosts) != 1:
            raise InputError(
                f"The inventory has {len(hosts)} hosts in the group login, and needs one. "
                "Give it with -i SITE, or choose one with --limit. "
                "inventory/example-site.yml shows the form."
            )
        self._require_no_slip(hosts[0])
        given = self._variables_of(hosts[0], "site_", *CONNECTION_KEYS)
        read_site(hosts[0], given)
        if variables.write_expect:
            snapshot.require_new(variables.write_expect)
        site: dict[str, object] = {
            "name": hosts[0],
            "variables": given,
            "expect_file": str(variables.write_expect or ""),
        }
        # The shipped checks answer for the promises and targets, so a site's own come on top.
        own = (it for it in variables.checks if not it.is_relative_to(ROOT / "verify"))
        checks = [str(it) for it in (ROOT / "verify", *own)]
        return Variables({**variables.given, "lab_checks": checks}), site

    def _require_no_slip(self, host: str) -> None:
        hostvars = self.task_vars["hostvars"]
        files = extra_variable_files()
        used = hostvars.raw_get(host)
        inventory_slips.require_none(hostvars._inventory, self._loader, files, host, used)

    def _variables_of(self, host: str, *prefixes: str) -> dict[str, Any]:
        of_host = self.task_vars["hostvars"][host]
        return {
            str(key): plain(of_host[key]) for key in of_host if key.lower().startswith(prefixes)
        }
