"""What Slurm should do where releases differ: verify/expectations.yml."""

from functools import cache
from typing import Any

import yaml

from slurmlab.paths import ROOT
from slurmlab.releases import Release


@cache
def _entries() -> dict[str, Any]:
    text = (ROOT / "verify" / "expectations.yml").read_text(encoding="utf-8")
    entries: dict[str, Any] = yaml.safe_load(text)
    return entries


class Expectations:
    def __init__(self, release: Release) -> None:
        self.release = release
        # The known defects of Slurm among the values that were asked for.
        self.defects: list[str] = []

    def __getitem__(self, name: str) -> Any:
        entry = self.release.pick(_entries()[name])
        if "defect" in entry and entry["defect"] not in self.defects:
            self.defects.append(entry["defect"])
        return entry["value"]
