"""A pytest plugin for `accept.yml --check`. It says what the checks would submit, and runs none."""

import pytest

from slurmlab.core import channel
from slurmlab.core.errors import CheckFailed, LabError
from slurmlab.pytest_plugin.markers import case_of, portable_of
from slurmlab.pytest_plugin.stash import CLUSTER
from slurmlab.sites.plan import PlannedCheck
from slurmlab.sites.session import SiteCluster


class Planner:
    def __init__(self, config: pytest.Config) -> None:
        self._site = config.stash[CLUSTER] = SiteCluster(channel.request()["site"])
        config.add_cleanup(self._site.close)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if session.testsfailed:
            return
        checks = [
            PlannedCheck(item.name, portable, case)
            for item in session.items
            if (case := case_of(item)) and (portable := portable_of(item))
        ]
        try:
            channel.emit(channel.Event("plan", self._site.plan(checks)))
        except (LabError, CheckFailed) as error:
            channel.emit(channel.Event("error", str(error)))
        pytest.exit("the plan is made", returncode=0)
