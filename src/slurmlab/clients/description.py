"""Reads a client's folder. docs/clients.md describes client.yml."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from slurmlab.cluster.packages import Packages, python_packages, system_packages
from slurmlab.core import shapes, textyaml
from slurmlab.core.errors import InputError, unknown
from slurmlab.slurm.releases import Release

DESCRIPTION_FILE = "client.yml"
KEYS = ("apt", "arrays", "copies", "known_failures", "name", "pip", "poll_seconds", "python", "run")
MAX_POLL_SECONDS = 900


class Mistake(StrEnum):
    """The ways in which a client can be wrong. Of several, the first one names the outcome."""

    SUBMITTED_TWICE = "submitted twice"
    HUNG = "hung"
    CRASHED = "crashed"
    EARLY = "early"
    WRONG = "wrong"
    LEFT_A_JOB = "left a job behind"


@dataclass(frozen=True)
class KnownFailure:
    fault: Mistake
    # None of them means every one.
    releases: tuple[Release, ...]


@dataclass(frozen=True)
class Client:
    folder: Path
    name: str
    run: str
    packages: Packages
    python: str
    arrays: bool
    copies: bool
    poll_seconds: int
    known_failures: dict[str, KnownFailure]

    def known_fault(self, situation: str, release: Release) -> Mistake | None:
        known = self.known_failures.get(situation)
        return known.fault if known and release in (known.releases or [release]) else None


def read_client(path: Path, situations: Collection[str]) -> Client:
    folder = path.parent if path.name == DESCRIPTION_FILE else path
    source = folder / DESCRIPTION_FILE
    fields = shapes.record(textyaml.load(source), KEYS, str(source))

    def at(key: str) -> str:
        return f"{source}: {key}"

    for key in ("name", "run"):
        if not fields.get(key):
            raise InputError(f"{source}: the key {key} is missing")
    python = shapes.text(fields.get("python") or "3.0", at("python"))
    if not re.fullmatch(r"3\.[0-9]{1,2}", python):
        raise InputError(f"{at('python')}: expected the oldest Python that will do, such as 3.10")
    pip = fields.get("pip")
    # One requirement may have commas: tool>=1,<2.
    entries = shapes.texts(pip if isinstance(pip, list) or not pip else [pip], at("pip"))
    system = system_packages(shapes.texts(fields.get("apt"), at("apt")), at("apt"))
    packages = Packages(system, *python_packages(entries, folder, at("pip")))
    seconds = fields.get("poll_seconds") or 1
    return Client(
        folder=folder.resolve(),
        name=shapes.text(fields["name"], at("name")).strip(),
        run=shapes.text(fields["run"], at("run")),
        packages=packages,
        python=python,
        arrays=shapes.flag(fields.get("arrays") or False, at("arrays")),
        copies=shapes.flag(fields.get("copies") or False, at("copies")),
        poll_seconds=shapes.count(seconds, 1, MAX_POLL_SECONDS, at("poll_seconds")),
        known_failures=_known(fields.get("known_failures"), situations, at("known_failures")),
    )


def _known(value: object, situations: Collection[str], where: str) -> dict[str, KnownFailure]:
    known = {}
    for typed, entry in shapes.mapping(value, where).items():
        name, at = typed.lower(), f"{where}: {typed}"
        if name not in situations:
            raise InputError(f"{where}: {unknown('situation', typed, situations)}")
        if name == "success":
            raise InputError(f"{at}: a client that fails here can't be judged at all")
        fields = {"outcome": entry} if isinstance(entry, str) else entry
        fields = shapes.record(fields, ("outcome", "slurm"), at)
        fault = shapes.text(fields.get("outcome"), at).lower()
        if fault not in list(Mistake):
            raise InputError(f"{at}: {unknown('outcome', fault, Mistake)}")
        try:
            releases = tuple(map(Release.parse, shapes.texts(fields.get("slurm"), "slurm")))
        except InputError as error:
            raise InputError(f"{at}: {error}") from None
        known[name] = KnownFailure(Mistake(fault), releases)
    return known
