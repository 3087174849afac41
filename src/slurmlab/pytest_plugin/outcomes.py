"""Turns what pytest saw of a check into its outcome."""

import traceback
from pathlib import Path
from typing import Any

import pytest

from slurmlab.core.errors import CheckFailed, LabError, SideEffect
from slurmlab.core.processes import without_colours
from slurmlab.results.model import Outcome


def judge(report: pytest.TestReport, call: pytest.CallInfo[Any]) -> tuple[Outcome, str]:
    error = call.excinfo.value if call.excinfo else None
    # First, since xfail would make a skip of these.
    if isinstance(error, LabError):
        return "inconclusive", str(error)
    if isinstance(error, SideEffect):
        return "failed", str(error)
    if isinstance(error, pytest.PytestWarning):
        return "inconclusive", f"pytest warns about the check itself: {error}"
    if report.skipped:
        why = getattr(report, "wasxfail", None)
        if why is not None:
            return "skipped", f"expected to fail: {why}"
        return "skipped", str(error) or "skipped without a reason"
    if report.passed:
        return "passed", ""
    if error is None:
        return "failed", str(report.longrepr)
    if call.when != "call":
        stage = "preparing for" if call.when == "setup" else "cleaning up after"
        return "inconclusive", f"while {stage} the check: {_describe(error)}"
    if isinstance(error, CheckFailed):
        return "failed", str(error)
    if "async def functions are not natively supported" in str(error):
        return "inconclusive", "pytest can't run an `async def`. Leave `async` out."
    if isinstance(error, AssertionError | pytest.fail.Exception):
        return "failed", f"{_plain(error)}\n  {_place(error)}"
    return "inconclusive", f"the check itself broke: {_describe(error)}\n  {_place(error)}"


def _describe(error: BaseException) -> str:
    return str(error) if isinstance(error, CheckFailed) else f"{type(error).__name__}: {error}"


def _plain(error: BaseException) -> str:
    text = without_colours(str(error))
    return "\n".join(line for line in text.splitlines() if line.strip() and "Use -v" not in line)


def _place(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    frame = [it for it in frames if "_pytest" not in Path(it.filename).parts][-1]
    return f"at {Path(frame.filename).name}:{frame.lineno}: {frame.line}"
