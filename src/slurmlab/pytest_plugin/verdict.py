"""A pytest plugin that gives each check its outcome, and the run its verdict and exit status."""

import contextlib
import dataclasses
import os
import warnings
from collections.abc import Generator
from typing import Any

import pytest

from slurmlab.cluster.protocol import Capability
from slurmlab.core import channel
from slurmlab.core.errors import LabError, Refused
from slurmlab.pytest_plugin import asked
from slurmlab.pytest_plugin.clusters import cluster_of
from slurmlab.pytest_plugin.markers import case_of
from slurmlab.pytest_plugin.outcomes import judge
from slurmlab.pytest_plugin.rerun import rerun_command
from slurmlab.pytest_plugin.roster import Roster
from slurmlab.pytest_plugin.settings import unchecked_variables, variables_of
from slurmlab.pytest_plugin.stash import CONTEXT
from slurmlab.results.folder import ReportFolder
from slurmlab.results.model import GRAVITY, Check, Result
from slurmlab.results.recorder import Recorder
from slurmlab.results.summary import summarise

MAX_WARNINGS = 20


class Verdict:
    def __init__(self, config: pytest.Config) -> None:
        if getattr(config.option, "numprocesses", None):
            raise pytest.UsageError("A lab runs one check at a time: leave out -n.")
        self._config = config
        # A playbook has then begun the result, and several runs add to it.
        self._is_part = "share" in channel.request()
        try:
            self._variables = variables_of(config)
            self._cluster = cluster_of(config)
        except pytest.UsageError as error:
            self._record_early_stop(str(error))
            raise
        folder = ReportFolder(self._variables.report_dir)
        folder.mask = self._cluster.mask
        self._recorder = Recorder(folder, Result(), self._cluster.describe, self._is_part)
        self._deselected: list[pytest.Item] = []
        self._is_open = False
        self._total = 0
        self._roster = Roster(config, self._recorder.checks)
        config.pluginmanager.register(self._roster)

    def _record_early_stop(self, why: str) -> None:
        with contextlib.suppress(LabError):
            if not _only_lists(self._config) and not self._is_part:
                ReportFolder(unchecked_variables(self._config).report_dir).begin(os.getpid(), why)

    def _open(self) -> None:
        if self._is_open or _only_lists(self._config):
            return
        try:
            self._cluster.claim()
        except Refused as error:
            raise pytest.UsageError(str(error)) from None
        except LabError:
            pass  # Each check will meet it, and say so.
        try:
            if not self._is_part:
                self._recorder.folder.begin(os.getpid())
            if self._cluster.is_private:
                self._recorder.folder.make_private()
        except LabError as error:
            raise pytest.UsageError(str(error)) from None
        self._is_open = True

    def pytest_sessionstart(self) -> None:
        self._open()

    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage) -> None:
        """Put warnings into the result, since a playbook does not show pytest's own list."""
        it, notes = warning_message, self._recorder.result.notes
        text = f"{it.filename}:{it.lineno}: {it.category.__name__}: {it.message}"
        if len(notes) < MAX_WARNINGS and text not in notes:
            notes.append(text)

    def pytest_collection_modifyitems(self) -> None:
        # pytest may find verify/conftest.py only while collecting, after the session's start.
        self._open()

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        self._deselected += filter(case_of, items) if self._cluster.lists_deselected else ()

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if not self._is_open:
            return
        named = asked.cases(self._cluster.asked())
        if self._cluster.lacks(Capability.SCENARIOS):
            # A check that was written for a scenario is skipped there, and a whole file may be.
            named |= asked.files(session.items)
        else:
            named |= asked.scenarios(self._variables.scenarios, session.items)
        self._roster.fill(named, session.items, self._deselected)
        self._total = len(session.items)
        self._recorder.result.asked = list(self._roster.asked)
        if not session.testsfailed and (refusal := self._roster.refusal()):
            self._recorder.result.stopped = refusal
            raise pytest.UsageError(refusal)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        try:
            yield
        except (KeyboardInterrupt, SystemExit):
            del item.stash[CONTEXT]
            raise
        finally:
            # Whatever the check saw, it does not count if the lab was broken.
            if CONTEXT in item.stash:
                item.stash[CONTEXT].require_health()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[Any]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        check = self._recorder.checks[item.nodeid]
        outcome, reason = judge(report, call)
        report.lab_outcome = outcome  # type: ignore[attr-defined]
        shown = str(report.longrepr) if report.failed else ""
        if (masked := self._cluster.mask.text(shown)) != shown:
            report.longrepr = masked
        if call.when != "setup":
            check.seconds = round(check.seconds + call.duration, 1)
        if outcome == "passed" and call.when != "call":
            return report
        # Of a check's set-up, body and clean-up, the worst counts.
        is_worse = GRAVITY.index(outcome) > GRAVITY.index(check.outcome)
        if is_worse or not self._recorder.has_outcome(item.nodeid):
            check.outcome, check.reason = outcome, reason
            self._add_what_was_seen(item, check)
        return report

    def _add_what_was_seen(self, item: pytest.Item, check: Check) -> None:
        if (given := self._cluster.rerun_variables()) is not None:
            check.rerun = rerun_command(item, self._variables, given)
        if not (context := item.stash.get(CONTEXT, None)):
            return
        context.account_for(check)
        check.timeline = [dataclasses.asdict(event) for event in context.watch.history.events]
        if check.outcome not in ("passed", "skipped"):
            check.reason += f"\n{context.watch.history.text()}"
            self._recorder.add_evidence(check, item.name, dict(context.evidence()))

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if self._is_open:
            self._recorder.save_if_due()
            check = self._recorder.checks[nodeid]
            data = {"outcome": check.outcome, "total": self._total}
            channel.emit(channel.Event("outcome", check.id, data))

    def pytest_report_teststatus(
        self, report: pytest.TestReport
    ) -> tuple[str, str, tuple[str, dict[str, bool]]] | None:
        if getattr(report, "lab_outcome", "") == "inconclusive":
            return "error", "?", ("INCONCLUSIVE", {"yellow": True})
        return None

    # It comes first, since after an interruption pytest's own cleaning up may break off.
    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if not self._is_open:
            return
        recorder = self._recorder
        if exitstatus not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            ending = f"pytest ended with: {_explain(exitstatus)}"
            recorder.result.stopped = recorder.result.stopped or ending
        self._cluster.conclude()
        try:
            recorder.finish()
        except LabError as error:
            recorder.result.stopped = str(error)
            session.exitstatus = pytest.ExitCode.INTERRUPTED
        if recorder.result.verdict != "passed" and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._is_open:
            terminalreporter.section("slurmlab")
            summary = summarise(self._recorder.result, self._recorder.folder.path)
            terminalreporter.write_line(self._cluster.mask.text(summary))


def _only_lists(config: pytest.Config) -> bool:
    listings = ("collectonly", "showfixtures", "show_fixtures_per_test", "setupplan", "help")
    return any(config.getoption(option, False) for option in listings)


def _explain(exitstatus: int) -> str:
    codes = {code.value: code.name.lower().replace("_", " ") for code in pytest.ExitCode}
    return codes.get(exitstatus, f"status {exitstatus}")
