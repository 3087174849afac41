"""Decides whether a run may have a lab's name."""

import hashlib
import re
import shutil
from functools import cached_property
from pathlib import Path

from slurmlab.core import locks
from slurmlab.core.errors import LabError, Refused
from slurmlab.core.paths import access_folder, project_cache
from slurmlab.images.engine import engine
from slurmlab.lab import resources


def helper_name(lab: str, purpose: str) -> str:
    """Return the name of a lab that a run starts beside its own. down.yml knows it as such."""
    letters = re.sub("[^a-z0-9]+", "", purpose.lower())
    if not re.fullmatch(r"[a-z0-9]{0,18}|\d\d\.\d\d", purpose):
        # Two purposes may differ only in what was left out.
        letters = letters[-12:] + hashlib.sha256(purpose.encode()).hexdigest()[:6]
    return f"{lab}--{letters}"


def subject_of(lab: str) -> str:
    return f"The lab {lab}"


class Claim:
    """A run's hold on a name, for as long as process `pid` lives.

    A lab may be replaced only while it is marked as disposable. So if the mark is lost,
    the worst that follows is a refusal.
    """

    def __init__(self, lab: str, pid: int) -> None:
        self._lab = lab
        self._pid = pid
        self.works_for_outer_run = not locks.acquire(subject_of(lab), pid)
        # Locks are each user's own. The mark shows another user's run in this checkout.
        locks.require_access(self._mark, subject_of(lab), pid)
        if not self.works_for_outer_run:
            locks.await_stragglers(subject_of(lab))
        self.exists = resources.is_a_lab(resources.owned(lab))

    @cached_property
    def _mark(self) -> Path:
        engine_id = str(engine().info()["ID"]).replace(":", "")[:16]
        return project_cache() / "disposable" / f"{engine_id}-{self._lab}"

    @property
    def is_kept(self) -> bool:
        return self.exists and not self._mark.exists()

    def require_not_kept(self) -> None:
        if self.is_kept:
            raise Refused(
                f"The lab {self._lab} was started by up.yml or kept. Nothing was changed. "
                "Remove it with down.yml, check it as it is with `pytest verify`, "
                "or choose another lab_name."
            )

    def start_afresh(self) -> bool:
        """Take the name for a new lab, and return whether a dead run's lab had to go."""
        self.require_not_kept()
        locks.write_record(self._mark, self._pid)
        return resources.remove(self._lab)

    def keep(self) -> None:
        """Mark the lab so that only down.yml removes it, unless an outer run owns it."""
        if not self.works_for_outer_run:
            self._mark.unlink(missing_ok=True)

    def require_lab(self) -> None:
        if not self.exists:
            raise LabError(f"No lab named {self._lab} is running. Start one with up.yml.")

    def helpers(self) -> list[str]:
        """Return the labs that runs of this name started beside their own, and that remain."""
        marks = self._mark.parent.glob(helper_name(self._mark.name, "") + "*")
        # A lab sorts before its own further labs, which its interrupted checks may still hold.
        return [self._lab + mark.name.removeprefix(self._mark.name) for mark in sorted(marks)]

    def remove_helpers(self) -> bool:
        removed = [Claim(name, self._pid).remove() for name in self.helpers()]
        return any(removed)

    def remove(self) -> bool:
        removed = resources.remove(self._lab)
        shutil.rmtree(access_folder(self._lab), ignore_errors=True)
        # The mark is how down.yml finds a helper's network that the engine would not remove.
        if not resources.owned(self._lab):
            self._mark.unlink(missing_ok=True)
        return removed
