"""A pytest plugin that lists a run's checks before any has run, against what was asked for."""

import inspect

import pytest

from slurmlab.pytest_plugin import asked
from slurmlab.pytest_plugin.rerun import check_id
from slurmlab.pytest_plugin.scenario_names import name_of
from slurmlab.pytest_plugin.slips import Slips
from slurmlab.results.model import NOT_RUN, Check, Outcome


class Roster:
    def __init__(self, config: pytest.Config, checks: dict[str, Check]) -> None:
        """Take the mapping in which each check is to be listed, by pytest's id."""
        self.checks = checks
        self.asked: asked.Asked = {}
        self._config = config
        self._slips = Slips(config)
        config.pluginmanager.register(self._slips)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.passed:
            return
        check = Check(report.nodeid, "", "inconclusive", f"could not be loaded:\n{report.longrepr}")
        if report.skipped:
            check.outcome = "skipped"
            check.reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
        file = self._config.rootpath / report.nodeid.partition("::")[0]
        paths = asked.paths_in(self._config).items()
        check.covers = [entry for entry, (path, _) in paths if file.is_relative_to(path)]
        self.checks[report.nodeid] = check

    def fill(
        self, named: asked.Asked, items: list[pytest.Item], deselected: list[pytest.Item]
    ) -> None:
        """List the checks.

        `named` is what the user asked for beside the paths on pytest's command line.
        """
        self.asked = named | asked.paths(self._config)
        for item in deselected:
            self._add(item, "skipped", "lab_pytest_args leaves it out")
        for item in items:
            self._add(item, "inconclusive", NOT_RUN)

    def _add(self, item: pytest.Item, outcome: Outcome, reason: str) -> None:
        check = Check(check_id(item), name_of(item), outcome, reason)
        check.about = (inspect.getdoc(getattr(item, "function", None)) or "").split("\n\n")[0]
        check.covers = [entry for entry, covers in self.asked.items() if covers(item)]
        self.checks[item.nodeid] = check

    def refusal(self) -> str:
        """Name what would give no outcome, so that the run can be refused before it begins."""
        folders = [path for path, _ in asked.paths_in(self._config).values() if path.is_dir()]
        reasons = self._slips.never_run(folders)
        covered = {entry for check in self.checks.values() for entry in check.covers}
        if idle := [entry for entry in self.asked if entry not in covered]:
            reasons.append(
                f"No check would run for: {', '.join(idle)}. Leave that out, or choose "
                "lab_checks, lab_scenarios and -k so that each has a check."
            )
        return "\n".join(reasons)
