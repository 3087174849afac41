"""What Slurm should do where releases differ: verify/expectations.yml."""

import math
import re
from functools import cache
from typing import Any

import yaml

from slurmlab.core.paths import ROOT
from slurmlab.slurm.releases import Release


@cache
def _entries() -> dict[str, Any]:
    text = (ROOT / "verify" / "expectations.yml").read_text(encoding="utf-8")
    entries: dict[str, Any] = yaml.safe_load(text)
    return entries


def _order(version: str) -> tuple[Release, float]:
    """Return the release, and the number of its bug-fix release: the 8 of 20.11.8."""
    match = re.match(r"\d+\.\d+\.(\d+)", version)
    return Release.parse(version), int(match[1]) if match else 0


class Expectations:
    """What a release should do.

    `version` is the Slurm that runs. Of any other `release`, the latest values are expected.
    """

    def __init__(self, release: Release, version: str) -> None:
        self.release = release
        is_running = Release.parse(version) == release
        self._version = _order(version) if is_running else (release, math.inf)
        # The known defects of Slurm among the values that were asked for.
        self.defects: list[str] = []

    def __getitem__(self, name: str) -> Any:
        since = {_order(key): entry for key, entry in _entries()[name].items()}
        entry = since[max(key for key in since if key <= self._version)]
        if "defect" in entry and entry["defect"] not in self.defects:
            self.defects.append(entry["defect"])
        return entry["value"]
