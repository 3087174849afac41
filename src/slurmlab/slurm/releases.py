"""Slurm's releases, and data that depends on them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import yaml

from slurmlab.core.errors import InputError
from slurmlab.core.paths import DATA

T = TypeVar("T")


@dataclass(frozen=True, order=True)
class Release:
    """A major release such as 26.05. Its pre-releases and bug fixes belong to it."""

    year: int
    month: int

    @classmethod
    def parse(cls, text: str) -> "Release":
        match = re.fullmatch(r"(\d\d)\.(\d\d)(?:[.~-]\S*)?", text)
        if not match:
            raise InputError(f"{text!r} is not a Slurm release, such as 26.05")
        return cls(int(match[1]), int(match[2]))

    def __str__(self) -> str:
        return f"{self.year:02}.{self.month:02}"

    def pick(self, since: Mapping[str, T]) -> T:
        """Return this release's value, from values keyed by the release in which each begins."""
        begun = [key for key in since if Release.parse(key) <= self]
        if not begun:
            raise InputError(f"Slurm {self} is too old: the lab starts at {min(since)}")
        return since[max(begun)]


@cache
def release_data() -> dict[str, Any]:
    data: dict[str, Any] = yaml.safe_load((DATA / "releases.yml").read_text(encoding="utf-8"))
    return data
