"""Several pytest runs, each with a lab of its own, that share one run's scenarios out."""

import hashlib
import itertools
from collections.abc import Generator, Iterator
from pathlib import Path

import pytest

from slurmlab.pytest_plugin.scenario_names import name_of


class Share:
    """A pytest plugin. Whoever first makes a scenario's mark in `folder` runs its checks."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._queue: Iterator[pytest.Item] = iter(())
        self._next: pytest.Item | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if session.testsfailed or session.config.option.collectonly:
            return None
        groups = itertools.groupby(session.items, name_of)
        self._queue = (item for name, group in groups if self._takes(name) for item in group)
        self._next = next(self._queue, None)
        while item := self._next:
            # Naming the parent keeps every fixture that is wider than one check.
            session.config.hook.pytest_runtest_protocol(item=item, nextitem=item.parent)
            if session.shouldfail or session.shouldstop:
                raise session.Interrupted(session.shouldfail or session.shouldstop)
        return True

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None]:
        """Choose the next check only now, since another lab may have become free meanwhile."""
        try:
            yield
        finally:
            self._next = next(self._queue, None)
            item.session._setupstate.teardown_exact(self._next)

    def _takes(self, scenario: str) -> bool:
        try:
            (self._folder / hashlib.sha256(scenario.encode()).hexdigest()).mkdir()
        except FileExistsError:
            return False
        return True
