"""Records each check's outcome, writes the results, and sets pytest's exit status."""

import contextlib
import dataclasses
import os
import re
import time
import warnings
from collections.abc import Generator
from typing import Any

import pytest

from slurmlab.checking import selection
from slurmlab.checking.fixtures import BENCH, session_of
from slurmlab.checking.outcomes import judge
from slurmlab.checking.places import place_of
from slurmlab.checking.plugin import unchecked_variables
from slurmlab.checking.roster import Roster
from slurmlab.errors import Contradiction, LabError, Refused
from slurmlab.results.folder import ReportFolder
from slurmlab.results.model import NOT_RUN, Check, Outcome, Result
from slurmlab.results.summary import summarise
from slurmlab.sites.session import SiteSession

# Of a check's set-up, body and clean-up, the worst counts.
GRAVITY: list[Outcome] = ["passed", "skipped", "inconclusive", "failed"]
# Outcomes are saved as they come, in at most this share of the run's time.
SAVING_SHARE = 0.01
MAX_WARNINGS = 20


class Verdict:
    def __init__(self, config: pytest.Config) -> None:
        if getattr(config.option, "numprocesses", None):
            raise pytest.UsageError("A lab runs one check at a time: leave out -n.")
        self._config = config
        try:
            self._session = session_of(config)
        except pytest.UsageError as error:
            _record_early_stop(config, str(error))
            raise
        self._folder = ReportFolder(self._session.variables.report_dir)
        self._folder.mask = self._session.mask
        self._result = Result()
        self._deselected: list[pytest.Item] = []
        self._warnings: dict[str, None] = {}
        self._is_open = False
        # A playbook has then begun the result, and several runs add to it.
        self._is_part = bool(config.getoption("lab_share"))
        self._next_save = 0.0
        self._roster = Roster(config)
        config.pluginmanager.register(self._roster)

    def _open(self) -> None:
        if self._is_open or _only_lists(self._config) or self._session.only_plans:
            return
        try:
            self._session.claim()
        except Refused as error:
            raise pytest.UsageError(str(error)) from None
        except LabError:
            pass  # Each check will meet it, and say so.
        try:
            if not self._is_part:
                self._folder.begin(os.getpid())
            if self._session.is_private:
                self._folder.make_private()
        except LabError as error:
            raise pytest.UsageError(str(error)) from None
        self._is_open = True

    def pytest_sessionstart(self) -> None:
        self._open()

    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage) -> None:
        """A playbook does not show pytest's own list of them."""
        it = warning_message
        text = f"{it.filename}:{it.lineno}: {it.category.__name__}: {it.message}"
        if len(self._warnings) < MAX_WARNINGS:
            self._warnings[text] = None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        # pytest may find verify/conftest.py only while collecting, after the session's start.
        self._open()
        selection.arrange(self._config, items, self._session.variables)
        self._session.arrange(items)
        for item in items:
            fixtures = getattr(item, "fixturenames", [])
            if "lab_bench" not in fixtures:
                fixtures.insert(0, "lab_bench")

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        """A sheet that is signed must say all that was not tested."""
        self._deselected += filter(place_of, items) if self._session.kind == "site" else ()

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if isinstance(self._session, SiteSession) and self._session.only_plans:
            try:
                pytest.exit(self._session.plan(session.items), returncode=0)
            except (LabError, Contradiction) as error:
                pytest.exit(str(error), returncode=1)
        if not self._is_open:
            return
        self._roster.fill(self._session.asked(session.items), session.items, self._deselected)
        self._result.asked = list(self._roster.asked)
        if not session.testsfailed and (refusal := self._roster.refusal()):
            self._result.stopped = refusal
            raise pytest.UsageError(refusal)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        try:
            yield
        except (KeyboardInterrupt, SystemExit):
            del item.stash[BENCH]
            raise
        finally:
            # Whatever the check saw, it does not count if the lab was broken.
            if BENCH in item.stash:
                item.stash[BENCH].require_health()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[Any]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        check = self._roster.checks[item.nodeid]
        outcome, reason = judge(report, call)
        report.lab_outcome = outcome  # type: ignore[attr-defined]
        if report.failed and (shown := str(report.longrepr)) != self._session.mask.text(shown):
            report.longrepr = self._session.mask.text(shown)
        if call.when != "setup":
            check.seconds = round(check.seconds + call.duration, 1)
        if outcome == "passed" and call.when != "call":
            return report
        if check.reason == NOT_RUN or GRAVITY.index(outcome) > GRAVITY.index(check.outcome):
            check.outcome, check.reason = outcome, reason
            self._add_what_was_seen(item, check)
        return report

    def _add_what_was_seen(self, item: pytest.Item, check: Check) -> None:
        check.rerun = self._session.rerun(item)
        bench = item.stash.get(BENCH, None)
        if bench:
            bench.account_for(check)
            check.timeline = [dataclasses.asdict(event) for event in bench.watch.history.events]
        if check.outcome in ("passed", "skipped") or not bench:
            return
        check.reason += f"\n{bench.watch.history.text()}"
        files = dict(bench.evidence())
        name = re.sub(r"[^\w.-]+", "-", item.name)[:100]
        try:
            folder = self._folder.add_evidence(name, files.items())
        except LabError as error:
            check.reason += f"\nThe evidence was not saved. {error}"
        else:
            check.evidence, check.evidence_files = folder if files else "", list(files)

    def pytest_runtest_logfinish(self) -> None:
        """Save the outcomes so far, for a run that is killed. The last save names any trouble."""
        began = time.monotonic()
        if self._is_open and self._session.kind == "lab" and began >= self._next_save:
            with contextlib.suppress(LabError):
                self._folder.merge(self._so_far())
            self._next_save = began + (time.monotonic() - began) / SAVING_SHARE

    def _so_far(self) -> Result:
        checks, notes = list(self._roster.checks.values()), list(self._warnings)
        result = dataclasses.replace(self._result, checks=checks, notes=notes)
        self._session.describe(result)
        return result

    def pytest_report_teststatus(
        self, report: pytest.TestReport
    ) -> tuple[str, str, tuple[str, dict[str, bool]]] | None:
        if getattr(report, "lab_outcome", "") == "inconclusive":
            return "error", "?", ("INCONCLUSIVE", {"yellow": True})
        return None

    # First, since after an interruption pytest's own cleaning up may break off.
    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if not self._is_open:
            return
        if exitstatus not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            ending = f"pytest ended with: {_explain(exitstatus)}"
            self._result.stopped = self._result.stopped or ending
        self._result = self._so_far()
        try:
            (self._folder.merge if self._is_part else self._folder.finish)(self._result)
        except LabError as error:
            self._result.stopped = str(error)
            session.exitstatus = pytest.ExitCode.INTERRUPTED
        if self._result.verdict != "passed" and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._is_open:
            terminalreporter.section("slurmlab")
            summary = summarise(self._result, self._folder.path)
            terminalreporter.write_line(self._session.mask.text(summary))


def _only_lists(config: pytest.Config) -> bool:
    listings = ("collectonly", "showfixtures", "show_fixtures_per_test", "setupplan", "help")
    return any(config.getoption(option, False) for option in listings)


def _record_early_stop(config: pytest.Config, why: str) -> None:
    with contextlib.suppress(LabError):
        if not _only_lists(config) and not config.getoption("lab_share"):
            ReportFolder(unchecked_variables(config).report_dir).begin(os.getpid(), why)


def _explain(exitstatus: int) -> str:
    codes = {code.value: code.name.lower().replace("_", " ") for code in pytest.ExitCode}
    return codes.get(exitstatus, f"status {exitstatus}")
