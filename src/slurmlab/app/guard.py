"""Sees to it that one of the lab's plays runs whole, or not at all."""

import contextlib
import os
from typing import Any

from ansible import context
from ansible.template import Templar, trust_as_template

from slurmlab.app import interruption
from slurmlab.app.ansible_variables import (
    extra_variable_files,
    for_a_site,
    given_twice,
    variables_in,
)
from slurmlab.app.matrix_run import MatrixRun
from slurmlab.cluster.variables import Variables
from slurmlab.core import channel
from slurmlab.core.errors import LabError
from slurmlab.results.folder import ReportFolder
from slurmlab.slurm.settings import known_keys

# These leave out what pytest has checked already. Each has the playbook that a user runs instead.
INNER_PLAYBOOKS = {"provision": "up.yml", "switch": "scenario.yml", "stage": "upgrade.yml"}


class Guard:
    def __init__(self, playbook: str, play: Any) -> None:
        self._playbook = playbook
        self._play = play
        self._manager = play.get_variable_manager()
        self._inventory = self._manager._inventory

    def refusal(self) -> str:
        """Explain how the command line would leave something out. Empty if it would not."""
        options, play, file = context.CLIARGS, self._play, f"{self._playbook}.yml"
        if self._playbook in INNER_PLAYBOOKS and not channel.is_open():
            return f"{file} is only run by slurmlab itself. Use {INNER_PLAYBOOKS[self._playbook]}."
        # Our plays have no tags, so any that it has are those of a user's own import_playbook.
        if not play.tags and not play.evaluate_tags(play.only_tags, play.skip_tags, {}):
            return (
                f"{file} has no tags, so --tags or --skip-tags would skip all of it. Run it "
                "without. To choose checks, use lab_scenarios, lab_checks or `pytest verify`."
            )
        if options.get("start_at_task") or options.get("step"):
            return f"{file} runs whole or not at all. Leave out --start-at-task and --step."
        if not self._hosts():
            host = "the site's login host" if self._playbook == "accept" else "localhost"
            return f"--limit leaves out {host}, so {file} would do nothing. Run it without."
        if stray := self._manager.extra_vars.get("_raw_params"):
            if os.path.isfile(str(stray)):  # noqa: PTH113
                return (
                    f"Ansible would ignore -e {stray}. For a file of variables, write -e @{stray}."
                )
            return (
                f"Ansible ends a value of -e at its first blank, and would drop {str(stray)!r}. "
                """Write a list without blanks, or quote inside: -e 'lab_pytest_args="-k retry"'."""
            )
        given = self._manager.extra_vars
        for name in map(str, given):
            if name.startswith("lab-"):
                return f"{name} is no variable. Write {name.replace('-', '_')}."
            if name in known_keys().values() and "lab_slurm_conf" not in given:
                return (
                    f"{name} is a key of slurm.conf, and as a variable it has no effect. "
                    "Put it under lab_slurm_conf, or give its file as -e lab_slurm_conf=FILE."
                )
        return next(filter(None, map(given_twice, extra_variable_files())), "")

    def record(self, refusal: str) -> None:
        """Replace the last run's results, which could be taken for this one's."""
        if context.CLIARGS.get("check"):
            return
        with contextlib.suppress(LabError):
            if self._playbook == "matrix":
                MatrixRun(self._variables(), os.getpid()).begin()
            elif self._playbook in ("lab", "client", "accept", "upgrade"):
                ReportFolder(self._variables().report_dir).begin(os.getpid(), refusal)

    def clean_up_if_interrupted(self) -> None:
        interruption.on_interruption(
            lambda: interruption.clean_up(self._playbook, self._variables())
        )

    def load_filters(self) -> None:
        """Have Ansible load its filters and tests now, or each task's process would do it anew."""
        self._templar(None).evaluate_expression(trust_as_template("0 | default(0) is truthy"))

    def _hosts(self) -> list[Any]:
        hosts = self._templar(None).template(self._play.hosts)
        return list(self._inventory.get_hosts(hosts))

    def _templar(self, host: Any) -> Templar:
        variables = self._manager.get_vars(play=self._play, host=host)
        return Templar(self._play.get_loader(), variables)

    def _variables(self) -> Variables:
        hosts = self._hosts() or [self._inventory.get_host("localhost")]
        templar = self._templar(hosts[0])
        variables = variables_in(templar.available_variables, templar, is_lenient=True)
        if self._playbook != "accept":
            return variables
        logins = templar.available_variables["groups"].get("login", [])
        return for_a_site(variables, [it.name for it in hosts if it.name in logins] or logins)
