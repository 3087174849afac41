"""YAML with every scalar kept as text, so that 1:30:00 and OFF reach Slurm as typed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from slurmlab.core import vault
from slurmlab.core.errors import InputError
from slurmlab.core.shapes import MAX_CHARACTERS, MAX_DEPTH, MAX_VALUES
from slurmlab.core.textfiles import read_text

Data: TypeAlias = "str | list[Data] | dict[str, Data] | vault.Locked | None"

NULLS = {"", "~", "null", "Null", "NULL"}
# These say only that a value is text, as every value is here.
TEXT_TAGS = {"!unsafe", "tag:yaml.org,2002:str"}
# Each takes some milliseconds to decrypt.
MAX_VAULT_VALUES = 200


def load(path: Path, decrypt: bool = False) -> Data:
    """Read a YAML file.

    `decrypt` is for a file that only a playbook's own process needs to read.
    """
    return parse(read_text(path), str(path), decrypt)


def parse(text: str, source: str, decrypt: bool = False) -> Data:
    if decrypt:
        text = vault.plain_text(text, source)
    try:
        # The C parser, since only it takes a tab after a colon.
        events = yaml.parse(_indent_with_spaces(text, source), Loader=yaml.CBaseLoader)
        return _Builder(events, source, decrypt).document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        where = f"{source}, line {mark.line + 1}" if mark else source
        raise InputError(f"{where}: not valid YAML: {error.problem}. {_hint(text)}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{source}: not valid YAML: {error}") from None


def _hint(text: str) -> str:
    if "\N{NO-BREAK SPACE}" in text:
        return "It has no-break spaces, as text copied from a web page does. Use plain ones."
    if "```" in text:
        return "Remove the ``` lines."
    return "A value with brackets, braces, commas or ': ' needs quotes."


def _indent_with_spaces(text: str, source: str) -> str:
    text = re.sub(r"(?m)^[ \t]+$", "", text)
    tabbed = re.search(r"(?m)^ *\t(?![ \t]*#)", text)
    if tabbed and re.search(r"(?m)^\t* (?![ \t]*#)", text):
        line = text.count("\n", 0, tabbed.start()) + 1
        raise InputError(f"{source}, line {line}: indented with both tabs and spaces. Use one.")
    return re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].expandtabs(4), text)


@dataclass(frozen=True)
class _Anchor:
    """A value, and what each alias of it counts against the limits."""

    value: Data
    values: int
    characters: int
    depth: int


class _Builder:
    """Builds from the parser's events, so that limits hold before memory is spent."""

    def __init__(self, events: Iterator[Any], source: str, decrypt: bool) -> None:
        self._events = events
        self._source = source
        self._decrypt = decrypt
        self._anchors: dict[str, _Anchor] = {}
        self._values = self._characters = self._deepest = self._decrypted = 0

    def document(self) -> Data:
        documents: list[Data] = []
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                value = self._value(next(self._events), 0)
                if value is not None:
                    if documents:
                        raise self._error(event, "a second document starts here")
                    documents.append(value)
        return documents[0] if documents else None

    def _error(self, event: Any, problem: str) -> InputError:
        return InputError(f"{self._source}, line {event.start_mark.line + 1}: {problem}")

    def _spend(self, event: Any, values: int, characters: int, depth: int) -> None:
        self._values += values
        self._characters += characters
        self._deepest = max(self._deepest, depth)
        if self._values > MAX_VALUES:
            raise self._error(event, f"more than the limit of {MAX_VALUES} values")
        if self._characters > MAX_CHARACTERS:
            raise self._error(
                event, f"with its aliases, more than the limit of {MAX_CHARACTERS} characters"
            )
        if depth > MAX_DEPTH:
            raise self._error(event, f"nested deeper than the limit of {MAX_DEPTH}")

    def _value(self, event: Any, depth: int) -> Data:
        if isinstance(event, yaml.AliasEvent):
            if not (anchor := self._anchors.get(str(event.anchor))):
                # No message quotes a value, which may be a password.
                raise self._error(
                    event, "the alias after * is not defined. Quote it if it is text."
                )
            self._spend(event, anchor.values, anchor.characters, depth + anchor.depth)
            return anchor.value
        values, characters, deepest = self._values, self._characters, self._deepest
        self._deepest = depth
        self._spend(event, 1, len(getattr(event, "value", "")), depth)
        value = self._new_value(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = _Anchor(
                value, self._values - values, self._characters - characters, self._deepest - depth
            )
        self._deepest = max(deepest, self._deepest)
        return value

    def _new_value(self, event: Any, depth: int) -> Data:
        if event.tag == "!vault" and isinstance(event, yaml.ScalarEvent):
            return self._secret(event)
        if event.tag and event.tag not in TEXT_TAGS:
            raise self._error(event, "YAML reads what follows ! as a tag. Quote the value.")
        if isinstance(event, yaml.ScalarEvent):
            is_null = not event.style and not event.tag and event.value in NULLS
            return None if is_null else str(event.value)
        if isinstance(event, yaml.SequenceStartEvent):
            return [self._value(item, depth + 1) for item in self._until_end()]
        return self._mapping(event, depth + 1)

    def _secret(self, event: Any) -> Data:
        if not self._decrypt:
            raise self._error(
                event,
                "a !vault value can't stand in this file, which is read outside Ansible too. "
                "Put a secret setting into lab_slurm_conf.",
            )
        self._decrypted += 1
        if self._decrypted > MAX_VAULT_VALUES:
            raise self._error(event, f"more than the limit of {MAX_VAULT_VALUES} !vault values")
        return vault.decrypt(event.value)

    def _until_end(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, start: Any, depth: int) -> dict[str, Data]:
        own: dict[str, Data] = {}
        inherited: dict[str, Data] = {}
        for event in self._until_end():
            if not isinstance(event, yaml.ScalarEvent):
                raise self._error(event, "a key must be text. Quote a value that has braces.")
            key = str(event.value)
            self._spend(event, 0, len(key), depth)
            following = next(self._events)
            if start.flow_style and getattr(following, "value", None) == "" and not following.style:
                # {AllowQos: a,b} would otherwise quietly mean AllowQos=a.
                raise self._error(event, f"{key!r} has no value. Quote a value that has commas.")
            value = self._value(following, depth)
            if key == "<<":
                # Of several, the first wins.
                for base in reversed(value) if isinstance(value, list) else [value]:
                    if not isinstance(base, dict):
                        raise self._error(event, "<< takes a mapping, or a list of them")
                    inherited.update(base)
            elif key in own:
                raise self._error(event, f"{key} is given twice")
            else:
                own[key] = value
        return inherited | own
