"""What a rehearsal's report says beside the checks: times, losses, and what was left out."""

import contextlib
from collections.abc import Iterator
from typing import Any

from slurmlab.cluster.cases import STAGES
from slurmlab.jobs.history import History
from slurmlab.upgrades.plan import WAY_BACK, Stage

NEVER_REHEARSED = (
    "Your load. The lab has some twenty jobs, and a controller with more takes longer to start.",
    "Packages that replace files under running jobs. Here the old Slurm stays installed beside the "
    "new one, and a job that was running keeps the old commands.",
    "Jobs on top of the site's database. The live jobs have the lab's own.",
    "An upgrade of MariaDB, munge or the system.",
    "Backup controllers, federations, slurmrestd, cgroups, and plugins that must be built again.",
)


class Journal:
    def __init__(self, history: History) -> None:
        self._history = history
        self._seconds: dict[str, float] = {}
        self._outages: list[dict[str, Any]] = []
        # When each host's daemon was last seen to go into each state.
        self._since: dict[tuple[str, str], float] = {}
        # What going back loses, in whole sentences. The checks that show it add them.
        self.losses: list[str] = []
        # Why something could not be put into the cluster, by its name.
        self.missing: dict[str, str] = {}

    @contextlib.contextmanager
    def stage(self, stage: Stage) -> Iterator[None]:
        began = self._history.now
        self._history.mark("stage", stage.name)
        yield
        self._seconds[stage.name] = round(self._history.now - began, 1)

    def daemon(self, stage: Stage, host: str, daemon: str, state: str) -> None:
        """Note that a daemon is `stopping`, `starting` or `started`."""
        now = self._since[host, state] = self._history.now
        if state == "started" and stage.kind not in WAY_BACK:
            down, starting = (
                round(now - self._since[host, it], 1) for it in ("stopping", "starting")
            )
            where = {"stage": stage.name, "daemon": daemon, "host": host}
            self._outages.append(where | {"seconds": down, "seconds_to_start": starting})

    def for_a_result(self, stages: list[Stage]) -> dict[str, Any]:
        left_out = [f"{name}: {why}." for name, why in self.missing.items()]
        left_out += [f"The stage {it.name}: {it.skip}" for it in stages if it.skip]
        return {
            "stages": [
                {"name": it.name, "about": STAGES[it.kind], "seconds": self._seconds.get(it.name)}
                for it in stages
            ],
            "missing": list(self.missing),
            "outages": self._outages,
            "losses": self.losses,
            "not_rehearsed": [*left_out, *NEVER_REHEARSED],
        }
