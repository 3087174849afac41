"""Checks the shape of what was read. `where` names the file and key for the message."""

import re
from collections.abc import Collection, Mapping
from itertools import pairwise
from typing import Any

from slurmlab.core.errors import InputError, unknown
from slurmlab.core.vault import Locked

MAX_DEPTH = 20
MAX_VALUES = 100_000
MAX_CHARACTERS = 2_000_000


def require_small(value: object, where: str) -> None:
    """Hold what Ansible has parsed to the limits of a file, before its aliases are copied out."""
    values = characters = 0
    waiting = [(value, 0)]
    while waiting:
        item, depth = waiting.pop()
        inner = item if isinstance(item, list | tuple) else []
        if isinstance(item, Mapping):
            inner = list(item.values())
            characters += sum(len(str(key)) for key in item)
        values += len(inner)
        characters += len(item) if isinstance(item, str) else 0
        if values > MAX_VALUES or characters > MAX_CHARACTERS or depth > MAX_DEPTH:
            raise InputError(
                f"{where}: with its aliases, more than the limit of {MAX_VALUES} values, "
                f"{MAX_CHARACTERS} characters or {MAX_DEPTH} levels"
            )
        waiting += [(it, depth + 1) for it in inner]


def mapping(value: object, where: str) -> dict[str, Any]:
    """Read a mapping, whose keys must differ by more than letter case. None reads as empty."""
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        # The text may hold a password, so only its first word is shown.
        found = re.sub(r"(?s)\W.*", " ...", value) if isinstance(value, str) else value
        raise InputError(f"{where}: expected lines of 'key: value', found {_describe(found)}")
    seen: dict[str, str] = {}
    for key in map(str, value):
        if seen.setdefault(key.lower(), key) != key:
            raise InputError(f"{where}: {seen[key.lower()]} is given twice, also as {key}")
    return {str(key): item for key, item in value.items()}


def record(value: object, keys: Collection[str], where: str) -> dict[str, Any]:
    """Read a mapping that may have only the given keys, in any letter case."""
    fields = mapping(value, where)
    for key in fields:
        if key.lower() not in keys:
            raise InputError(f"{where}: {unknown('key', key[:80], keys)}")
    return {key.lower(): item for key, item in fields.items()}


def text(value: object, where: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{where}: expected text, found {_describe(value)}")
    return str(value)


def texts(value: object, where: str) -> list[str]:
    """Read a list of texts, or one text with commas."""
    if value is None:
        return []
    items = value if isinstance(value, list | tuple) else text(value, where).split(",")
    return [word for item in items if (word := text(item, where).strip())]


def options_of(value: str) -> list[str]:
    """Split a text at its commas. One inside brackets belongs to a host range."""
    options = re.findall(r"(?:[^,\[]|\[[^\[\]]*\]|\[)+", value)
    return [option.strip() for option in options if option.strip()]


def versions(value: object, where: str) -> list[str]:
    """Read a list of versions. YAML has read an unquoted 22.05 as a number."""
    if isinstance(value, str | None):
        return texts(value, where)
    items = value if isinstance(value, list) else [value]
    return texts([f"{it:.2f}" if isinstance(it, float) else it for it in items], where)


def job_options(value: object, where: str) -> list[str]:
    """Read options for sbatch, from a list or one text. A value may hold commas: --gres=a,b."""
    if isinstance(value, str):
        value = re.split(r"[,\s](?=-)|,$", value.strip())
    words = [word.rstrip(",") for word in texts(value, where)]
    for earlier, word in pairwise(["=", *words]):
        if not word.startswith("-") and "=" in earlier:
            raise InputError(
                f"{where}: expected options such as --gres=gpu:1, found {word[:80]!r}. "
                "Inside [...], quote an option that has commas."
            )
    return words


def count(value: object, lowest: int, highest: int, where: str) -> int:
    digits = str(value).strip()
    if not re.fullmatch(r"[0-9]{1,9}", digits) or not lowest <= int(digits) <= highest:
        raise InputError(f"{where}: expected a number from {lowest} to {highest}, found {value!r}")
    return int(digits)


def flag(value: object, where: str) -> bool:
    word = str(value).strip().lower()
    if word not in {"true", "yes", "on", "1", "false", "no", "off", "0"}:
        raise InputError(f"{where}: expected true or false, found {value!r}")
    return word in {"true", "yes", "on", "1"}


def name(value: object, where: str) -> str:
    word = text(value, where)
    if not re.fullmatch(r"\w[\w.-]{0,63}", word, re.ASCII):
        raise InputError(f"{where}: {word!r} is not a name: use letters, digits, '_', '.' and '-'")
    return word


def _describe(value: object) -> str:
    if isinstance(value, Mapping | list):
        return "a list" if isinstance(value, list) else "a mapping"
    return "nothing" if value is None else repr(value)[: None if isinstance(value, Locked) else 80]
