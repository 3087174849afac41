"""Collects a run's outcomes and stores them, for pytest and for the client kit alike."""

import contextlib
import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace

from slurmlab.core.clock import HOST_CLOCK, Clock
from slurmlab.core.errors import LabError
from slurmlab.results.folder import ReportFolder
from slurmlab.results.model import NOT_RUN, Check, Result

# Outcomes are saved as they come, in at most this share of the run's time.
SAVING_SHARE = 0.01


def progress_line(check_id: str, outcome: str, number: int, total: int) -> str:
    return f"{f'{check_id} {outcome}':70} [{number:{len(str(total))}}/{total}]"


class Recorder:
    """`describe` adds what is known of the cluster to a result that is about to be stored.

    With `is_part`, several processes each add their outcomes to one result.
    """

    def __init__(
        self,
        folder: ReportFolder,
        result: Result,
        describe: Callable[[Result], None] = lambda _: None,
        is_part: bool = False,
        clock: Clock = HOST_CLOCK,
    ) -> None:
        self.folder = folder
        self.result = result
        # Each check is here from the start, with the reason NOT_RUN until it has an outcome.
        self.checks: dict[str, Check] = {}
        self._describe = describe
        self._is_part = is_part
        self._clock = clock
        self._next_save = 0.0
        self._turn = threading.Lock()

    def has_outcome(self, key: str) -> bool:
        return self.checks[key].reason != NOT_RUN

    def add_evidence(self, check: Check, name: str, files: Mapping[str, bytes]) -> None:
        try:
            folder = self.folder.add_evidence(re.sub(r"[^\w.-]+", "-", name)[:100], files.items())
        except LabError as error:
            check.reason += f"\nThe evidence was not saved. {error}"
        else:
            check.evidence, check.evidence_files = folder if files else "", list(files)

    def save(self) -> None:
        """Store the outcomes so far, for a run that is killed. `finish` names any trouble."""
        with self._turn, contextlib.suppress(LabError):
            began = self._clock.now()
            self.folder.merge(self._so_far())
            self._next_save = began + (self._clock.now() - began) / SAVING_SHARE

    def save_if_due(self) -> None:
        if self._clock.now() >= self._next_save:
            self.save()

    def finish(self) -> None:
        self.result = self._so_far()
        (self.folder.merge if self._is_part else self.folder.finish)(self.result)

    def _so_far(self) -> Result:
        checks = list(self.checks.values())
        result = replace(self.result, checks=checks, notes=list(self.result.notes))
        self._describe(result)
        return result
