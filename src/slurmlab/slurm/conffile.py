"""Reads slurm.conf and its kin into lines of settings. Comments go no further than this."""

import codecs
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Generic, TypeVar

from slurmlab.core.errors import InputError
from slurmlab.core.textfiles import read_bytes, unix_text

MAX_MEBIBYTES = 32
MAX_INCLUDES = 1000
MAX_DEPTH = 20
# As in Slurm, a value in quotes may hold blanks. Any other ends at one, and keeps its quotes.
# Slurm reads `Key+=value` and its kin as `Key=value`.
PAIR = re.compile(r'\s*+([A-Za-z0-9_.]++)\s*+[-*+/]?=\s*+(?:"([^"]*+)"(?=\s|$)|(\S*+))')
SHOWN_CONFIG = re.compile(r"(?m)^(Configuration data as of |(BOOT_TIME|SLURM_VERSION) +=)")
UNCOMMENTED = re.compile(r"(?:[^\\#]|\\.?)*+")


@dataclass(frozen=True, slots=True)
class Setting:
    key: str
    value: str
    # Such as `slurm.conf, line 12`.
    where: str


Line = list[Setting]
V = TypeVar("V")
W = TypeVar("W")


@dataclass(frozen=True)
class SlurmConf(Generic[V]):
    """What a slurm.conf holds. A value is a text, or a `Setting` where its origin matters."""

    settings: dict[str, V]
    # These two have the settings of each line, by the name that it gives.
    nodes: dict[str, dict[str, V]]
    partitions: dict[str, dict[str, V]]

    def map(self, change: Callable[[dict[str, V]], dict[str, W]]) -> "SlurmConf[W]":
        """Return a copy in which the general settings, and those of each line, are changed."""
        return SlurmConf(
            change(self.settings),
            {name: change(it) for name, it in self.nodes.items()},
            {name: change(it) for name, it in self.partitions.items()},
        )


def read_site_text(path: Path) -> str:
    """Read a site's file. Only comments and descriptions have accents, and neither is kept."""
    content = read_bytes(path, MAX_MEBIBYTES)
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in content:
        raise InputError(f"{path}: not plain text. Save it as UTF-8.")
    return unix_text(content).decode(errors="replace")


def logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield the lines without comments, with continued ones joined, each with its first number."""
    first, pieces = 0, []
    for number, physical in enumerate([*text.split("\n"), ""], 1):
        match = UNCOMMENTED.match(physical)
        code = match[0].rstrip() if match else ""
        first = first or number
        if (len(code) - len(code.rstrip("\\"))) % 2:
            pieces.append(code[:-1])
            continue
        line = re.sub(r"\\(.)", r"\1", "".join([*pieces, code])).strip()
        if line:
            yield first, line
        first, pieces = 0, []


def settings_in(line: str, where: str) -> Line:
    """Read the settings of one line. An error never quotes it, since it may hold a password."""
    settings: Line = []
    at = 0
    while at < len(line):
        match = PAIR.match(line, at)
        if not match:
            after = f" after {settings[-1].key}" if settings else ""
            raise InputError(
                f"{where}: expected Key=value{after}. A value with blanks needs quotes."
            )
        if match[3] == "":
            raise InputError(
                f'{where}: {match[1]} has no value, which Slurm refuses. Write {match[1]}="", '
                "or leave it out."
            )
        settings.append(Setting(match[1], match[3] or match[2], where))
        at = match.end()
    return settings


class Reader:
    def __init__(self, main: Path) -> None:
        self._main = main
        self._cluster = ""
        self._includes = 0
        self._characters = 0

    def lines(self) -> Iterator[Line]:
        return self._lines(self._main, [])

    def _lines(self, path: Path, outer: list[Path]) -> Iterator[Line]:
        text = read_site_text(path)
        if SHOWN_CONFIG.search(text):
            raise InputError(
                f"{path}: this is the output of `scontrol show config`, which has no nodes or "
                "partitions. Give the file that its line SLURM_CONF names."
            )
        self._characters += len(text)
        if self._characters > MAX_MEBIBYTES * 1024**2:
            raise InputError(
                f"{self._main}: with its Includes, over the limit of {MAX_MEBIBYTES} MiB"
            )
        is_beside = path.is_relative_to(self._main.parent)
        name = path.relative_to(self._main.parent).as_posix() if is_beside else path.name
        for number, line in logical_lines(text):
            where = f"{name}, line {number}"
            if include := re.fullmatch(r"(?i)include\s+([^\s=].*)", line):
                chain = [*outer, path.resolve()]
                yield from self._lines(self._included(include[1], path, chain, where), chain)
                continue
            settings = settings_in(line, where)
            if settings[0].key.lower() == "clustername":
                self._cluster = settings[0].value.lower()
            yield settings

    def _included(self, typed: str, parent: Path, chain: list[Path], where: str) -> Path:
        wanted = PurePosixPath(typed.strip('"').replace("%c", self._cluster))
        if "*" in typed:
            raise InputError(f"{where}: Slurm refuses * in an Include. Name each file.")
        # Slurm looks beside slurm.conf, whichever file has the Include.
        places = [self._main.parent / wanted, parent.parent / wanted]
        if wanted.is_absolute():
            # The copy comes first: this machine may have an /etc/slurm of its own.
            tails = (wanted.parts[start:] for start in range(1, len(wanted.parts)))
            places = [*(self._main.parent.joinpath(*tail) for tail in tails), Path(wanted)]
        found = next((place for place in places if place.is_file()), None)
        self._includes += 1
        if not found:
            raise InputError(
                f"{where}: the Include {wanted} is missing. Copy it beside {self._main.name}."
            )
        if found.resolve() in chain:
            cycle = " > ".join(it.name for it in [*chain, found])
            raise InputError(f"{where}: an Include cycle: {cycle}")
        if len(chain) > MAX_DEPTH or self._includes > MAX_INCLUDES:
            raise InputError(
                f"{where}: past the limit of {MAX_INCLUDES} Includes, {MAX_DEPTH} deep"
            )
        return found
