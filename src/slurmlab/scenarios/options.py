"""The options of SchedulerParameters and its kin, in which Slurm ignores what it does not know."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from slurmlab.core import shapes, textyaml
from slurmlab.core.errors import nearest_name
from slurmlab.core.paths import DATA
from slurmlab.slurm.releases import Release

# The older forms of these settings, which have no options: a socket's path, and seconds.
BARE_VALUES = {"AuthInfo": r"/\S*", "JobAcctGatherFrequency": r"[0-9]+"}
MAX_SHOWN = 60


@dataclass(frozen=True)
class Flaw:
    """Something that a user wrote and that will not do what it says."""

    # It never holds an option's value, which may be a password.
    sentence: str
    # False if the same words are right for another release or another scenario.
    is_mistake: bool = False


@dataclass(frozen=True)
class Option:
    name: str
    takes_value: bool
    takes_number: bool
    is_case_sensitive: bool
    # The first and the last release, as in `22.05-24.11`. The last may be left out.
    releases: str


@cache
def _data() -> dict[str, Any]:
    return shapes.mapping(textyaml.load(DATA / "slurm-options.yml"), "slurm-options.yml")


@cache
def known_options() -> dict[str, dict[str, list[Option]]]:
    """Return Slurm's options by key, and then by name in lower case.

    An option that has changed between releases has several entries.
    """
    known: dict[str, dict[str, list[Option]]] = {}
    for key, groups in _data()["options"].items():
        for releases, words in groups.items():
            for word in words.split():
                name = word.strip("!=#")
                option = Option(name, "=" in word, "#" in word, "!" in word, releases)
                known.setdefault(key, {}).setdefault(name.lower(), []).append(option)
    return known


def _is_among(release: Release, releases: str) -> bool:
    first, _, last = releases.partition("-")
    return first <= str(release) <= (last or str(release))


def is_defunct(key: str, release: Release) -> bool:
    return any(
        key.lower() in keys.lower().split() and _is_among(release, since)
        for since, keys in _data()["defunct_keys"].items()
    )


def why_unread(what: str, settings: Mapping[str, str], release: Release) -> str:
    """Name the other setting that keeps Slurm from reading a key or key:option, if one does."""
    for rule in _data()["unread"]:
        value = settings.get(rule["key"], "")
        if (
            re.fullmatch(rule["what"], what, re.I)
            and re.fullmatch(rule["is"], value, re.I)
            and _is_among(release, rule.get("releases", "-"))
        ):
            return f"has no effect {rule['when']}."
    return ""


def name_of(word: str) -> str:
    """Return an option's name without its value, which a message must not show."""
    return word.partition("=")[0][:MAX_SHOWN]


def flaw_of_option(key: str, word: str, release: Release) -> Flaw | None:
    """Say why this release would not read one option of a known key as it is written."""
    if re.fullmatch(BARE_VALUES.get(key, ""), word):
        return None
    if re.search(r"\s", word):
        return Flaw(
            f"{name_of(word.split()[0])} is followed by a blank, so that what comes after it may "
            "have no effect. Write options with commas and no blanks, or as a list.",
            is_mistake=True,
        )
    name, equals, value = word.partition("=")
    if not (entries := known_options()[key].get(name.lower())):
        return unknown_option(key, word, release)
    if not (option := next((it for it in entries if _is_among(release, it.releases)), None)):
        first, last = entries[0].releases.split("-")[0], entries[-1].releases.split("-")[1]
        span = f"was last in {last}" if str(release) > first else f"came with {first}"
        return Flaw(f"on Slurm {release}, {name} {_effect(key, word, release)}: it {span}.")
    problem = _misuse(option, name, equals, value)
    return Flaw(problem, is_mistake=True) if problem else None


def _misuse(option: Option, name: str, equals: str, value: str) -> str:
    if option.is_case_sensitive and name != option.name:
        return f"{name} has no effect in this letter case. Write {option.name}."
    if option.takes_value and not value:
        return f"{name} has no effect without a value. Write {option.name}=VALUE."
    if equals and not option.takes_value:
        return f"the value of {name} has no effect. Write the name alone, or leave it out."
    if option.takes_number and not re.fullmatch(r"[+-]?[0-9]+", value):
        return f"{name} takes a whole number. What follows its digits has no effect."
    return ""


def unknown_option(key: str, word: str, release: Release) -> Flaw:
    name = name_of(word)
    homes = [other for other, options in known_options().items() if name.lower() in options]
    nearest = nearest_name(name, (it[0].name for it in known_options()[key].values()))
    if homes:
        hint = f" It belongs in {' or '.join(homes)}."
    else:
        hint = f" Did you mean {nearest}?" if nearest else ""
    newest = _data()["complete_until"]
    if str(release) > newest:
        return Flaw(
            f"{name} has no effect unless it is new: the lab knows all options only up to "
            f"Slurm {newest}.{hint}"
        )
    return Flaw(
        f"{name} {_effect(key, word, release)}: no release of Slurm has such an option.{hint}",
        is_mistake=True,
    )


def _effect(key: str, word: str, release: Release) -> str:
    """Explain what Slurm makes of a misspelt option.

    Slurm looks for most names anywhere in the value, so it finds `defer` in `defer_bach`.
    """
    found = [
        option.name
        for entries in known_options()[key].values()
        for option in entries
        if _is_among(release, option.releases)
        and f"{option.name.lower()}{'=' * option.takes_value}" in word.lower()
        # Only sched/builtin looks for the first, and the second must stand alone.
        and option.name not in ("interval", "OverMemoryKill")
    ]
    return "has no effect" + (f", unless it is taken for {max(found, key=len)}" if found else "")
