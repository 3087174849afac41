"""Records each check's outcome, writes the results, and sets pytest's exit status."""

import contextlib
import dataclasses
import inspect
import os
import re
from collections.abc import Generator
from typing import Any

import pytest

from slurmlab.checking import selection
from slurmlab.checking.fixtures import BENCH, session_of
from slurmlab.checking.outcomes import judge
from slurmlab.checking.places import place_of
from slurmlab.checking.plugin import unchecked_variables
from slurmlab.checking.rerun import check_id
from slurmlab.errors import Contradiction, LabError, Refused
from slurmlab.results.folder import ReportFolder
from slurmlab.results.model import NOT_RUN, Check, Outcome, Result
from slurmlab.results.summary import summarise
from slurmlab.sites.session import SiteSession

# Of a check's set-up, body and clean-up, the worst counts.
GRAVITY: list[Outcome] = ["passed", "skipped", "inconclusive", "failed"]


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
        self._result = Result()
        self._checks: dict[str, Check] = {}
        self._is_open = False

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
            self._folder.begin(os.getpid())
        except LabError as error:
            raise pytest.UsageError(str(error)) from None
        self._is_open = True

    def pytest_sessionstart(self) -> None:
        self._open()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            reason = f"could not be loaded:\n{report.longrepr}"
            self._checks[report.nodeid] = Check(report.nodeid, "", "inconclusive", reason)
        elif report.skipped:
            reason = str(report.longrepr[2] if isinstance(report.longrepr, tuple) else "")
            self._checks[report.nodeid] = Check(report.nodeid, "", "skipped", reason)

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
        for item in filter(place_of, items) if self._session.kind == "site" else ():
            reason = "lab_pytest_args leaves it out"
            self._checks[item.nodeid] = Check(
                check_id(item), selection.name_of(item), "skipped", reason
            )

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if isinstance(self._session, SiteSession) and self._session.only_plans:
            try:
                pytest.exit(self._session.plan(session.items), returncode=0)
            except (LabError, Contradiction) as error:
                pytest.exit(str(error), returncode=1)
        for item in session.items:
            scenario = selection.name_of(item)
            check = Check(check_id(item), scenario, "inconclusive", NOT_RUN)
            check.about = (inspect.getdoc(getattr(item, "function", None)) or "").split("\n\n")[0]
            self._checks[item.nodeid] = check

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if "_testinfra_host" in getattr(item, "fixturenames", ()):
            raise LabError("testinfra's `host` is this machine, not the lab. Use `hosts`.")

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
        check = self._checks[item.nodeid]
        outcome, reason = judge(report, call)
        report.lab_outcome = outcome  # type: ignore[attr-defined]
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
        folder = self._folder.evidence_name(re.sub(r"[^\w.-]+", "-", item.name)[:100])
        check.evidence_files = []
        for name, content in bench.evidence():
            check.evidence = folder
            self._folder.write(f"{check.evidence}/{name}", content)
            check.evidence_files.append(name)

    def pytest_report_teststatus(
        self, report: pytest.TestReport
    ) -> tuple[str, str, tuple[str, dict[str, bool]]] | None:
        if getattr(report, "lab_outcome", "") == "inconclusive":
            return "error", "?", ("INCONCLUSIVE", {"yellow": True})
        return None

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if not self._is_open:
            return
        self._result.checks = list(self._checks.values())
        if exitstatus not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            self._result.stopped = f"pytest ended with: {_explain(exitstatus)}"
        self._session.describe(self._result)
        self._folder.finish(self._result)
        if self._result.verdict != "passed" and exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._is_open:
            terminalreporter.section("slurmlab")
            terminalreporter.write_line(summarise(self._result, self._folder.path))


def _only_lists(config: pytest.Config) -> bool:
    listings = ("collectonly", "showfixtures", "show_fixtures_per_test", "setupplan", "help")
    return any(config.getoption(option, False) for option in listings)


def _record_early_stop(config: pytest.Config, why: str) -> None:
    with contextlib.suppress(LabError):
        if not _only_lists(config):
            ReportFolder(unchecked_variables(config).report_dir).begin(os.getpid(), why)


def _explain(exitstatus: int) -> str:
    codes = {code.value: code.name.lower().replace("_", " ") for code in pytest.ExitCode}
    return codes.get(exitstatus, f"status {exitstatus}")
