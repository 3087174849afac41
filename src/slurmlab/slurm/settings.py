"""Slurm's settings as layers: reading one, and merging several."""

import re
from collections.abc import Iterable
from functools import cache
from typing import TypeAlias

from slurmlab.core import shapes
from slurmlab.core.errors import InputError
from slurmlab.core.paths import DATA
from slurmlab.core.shapes import options_of

# Text replaces a value, a list merges options into it, and None removes the key.
Layer: TypeAlias = dict[str, str | list[str] | None]

CLOCK_KEYS = {
    "DefaultTime",
    "MaxTime",
    "PreemptExemptTime",
    "PriorityCalcPeriod",
    "PriorityDecayHalfLife",
    "PriorityMaxAge",
    # Of a QOS, and of a job.
    "GrpWall",
    "MaxWall",
    "TimeLimit",
}
# What YAML's false and true were typed as, for keys that don't take NO and YES.
BOOLEAN_WORDS = {
    "PreemptMode": ("OFF", "ON"),
    "JobFileAppend": ("0", "1"),
    "JobRequeue": ("0", "1"),
    "KillOnBadExit": ("0", "1"),
    "ReturnToService": ("0", "1"),
}


@cache
def known_keys() -> dict[str, str]:
    """Slurm's own spelling of each key, by the key in lower case."""
    text = re.sub(r"#.*", "", (DATA / "slurm-keys.txt").read_text(encoding="utf-8"))
    return {key.lower(): key for key in text.split()}


def read_layer(value: object, where: str) -> Layer:
    layer: Layer = {}
    for typed, setting in shapes.mapping(value, where).items():
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*", typed):
            # What follows an = or a blank may be a password.
            typed = re.sub(r"(?s)([=\s]).+", r"\1...", typed)
            raise InputError(f"{where}: {typed!r} is not a key. Write settings as 'Key: value'.")
        key = known_keys().get(typed.lower(), typed)
        key = next((it for it in CLOCK_KEYS if it.lower() == key.lower()), key)
        if setting is None:
            layer[key] = None
        elif isinstance(setting, list | tuple):
            words = (_scalar(key, item, where) for item in setting)
            layer[key] = [option for word in words for option in options_of(word)]
        else:
            layer[key] = _scalar(key, setting, where)
    return layer


def _scalar(key: str, value: object, where: str) -> str:
    if isinstance(value, bool):
        return BOOLEAN_WORDS.get(key, ("NO", "YES"))[value]
    if isinstance(value, int | float):
        if key in CLOCK_KEYS and value > 0:
            raise InputError(
                f"{where}: {key} is the number {value}, which may have been typed as h:m:s "
                "or as minutes: quote it"
            )
        return str(value)
    text = shapes.text(value, f"{where}: {key}").strip()
    if len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1]
    if re.search(r'["\x00-\x08\x0a-\x1f]', text):
        raise InputError(f"{where}: {key} holds a line break or a '\"', which slurm.conf can't")
    return text


def merge(layers: Iterable[Layer]) -> dict[str, str]:
    merged: dict[str, tuple[str, str]] = {}
    for layer in layers:
        for key, setting in layer.items():
            if isinstance(setting, list):
                _, earlier = merged.get(key.lower(), (key, ""))
                setting = _merge_options(earlier, setting)
            if setting:
                merged[key.lower()] = (key, setting)
            else:
                merged.pop(key.lower(), None)
    return dict(merged.values())


def replaced(layer: Layer, changes: Layer) -> Layer:
    """Return one layer in which each changed key, in any letter case, has only its new value."""
    keys = set(map(str.lower, changes))
    return {key: it for key, it in layer.items() if key.lower() not in keys} | changes


def _merge_options(earlier: str, changes: list[str]) -> str:
    options: dict[str, str] = {}
    for option in options_of(earlier):
        # Of two with one name, Slurm reads the first.
        options.setdefault(option_name(option), option)
    for change in changes:
        if change.startswith("-"):
            options.pop(option_name(change[1:]), None)
        else:
            options[option_name(change)] = change
    return ",".join(options.values())


def option_name(option: str) -> str:
    return option.partition("=")[0].strip().lower()


def is_yes(value: object) -> bool:
    return str(value).upper() in ("YES", "TRUE", "1")


def escape(value: str) -> str:
    """Return a value as slurm.conf must spell it to mean exactly this text."""
    escaped = re.sub(r"[\\#]", r"\\\g<0>", value)
    return f'"{escaped}"' if re.search(r"\s", escaped) else escaped
