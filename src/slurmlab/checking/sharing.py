"""Several pytest runs, each with a lab of its own, that share one run's scenarios out."""

import hashlib
import itertools
from pathlib import Path

import pytest

from slurmlab.checking.selection import name_of
from slurmlab.results.folder import ReportFolder
from slurmlab.results.model import NOT_RUN, Check, Result


class Share:
    """A pytest plugin. Whoever first makes a scenario's mark in `folder` runs its checks."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if session.testsfailed or session.config.option.collectonly:
            return None
        for scenario, group in itertools.groupby(session.items, name_of):
            if not self._takes(scenario):
                continue
            for item, following in itertools.pairwise([*group, None]):
                session.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
                if session.shouldfail or session.shouldstop:
                    raise session.Interrupted(session.shouldfail or session.shouldstop)
        return True

    def _takes(self, scenario: str) -> bool:
        try:
            (self._folder / hashlib.sha256(scenario.encode()).hexdigest()).mkdir()
        except FileExistsError:
            return False
        return True


def merge(parts: list[Path], into: ReportFolder) -> Result:
    """A check that no part got to stays inconclusive."""
    results = [Result.load(it) for it in parts]
    merged = next((it for it in results if it.slurm), results[0])
    checks: dict[str, Check] = {}
    for folder, result in zip(parts, results, strict=True):
        for check in result.checks:
            if check.id not in checks or checks[check.id].reason == NOT_RUN:
                checks[check.id] = check
                _take_evidence(check, folder, into)
    merged.stopped = next((it.stopped for it in results if it.stopped), "")
    merged.checks = list(checks.values())
    return merged


def _take_evidence(check: Check, part: Path, into: ReportFolder) -> None:
    if check.evidence:
        source, check.evidence = (
            part / check.evidence,
            into.evidence_name(Path(check.evidence).name),
        )
        for name in check.evidence_files:
            into.write(f"{check.evidence}/{name}", (source / name).read_bytes())
