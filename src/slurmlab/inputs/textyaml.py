"""YAML with every scalar kept as text, so that 1:30:00 and OFF reach Slurm as typed."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import yaml

from slurmlab.errors import InputError
from slurmlab.inputs.textfiles import read_text

Data: TypeAlias = "str | list[Data] | dict[str, Data] | None"

MAX_DEPTH = 20
MAX_VALUES = 100_000
NULLS = {"", "~", "null", "Null", "NULL"}


def load(path: Path) -> Data:
    return parse(read_text(path), str(path))


def parse(text: str, source: str) -> Data:
    try:
        # The C parser, since only it takes a tab after a colon.
        events = yaml.parse(_indent_with_spaces(text, source), Loader=yaml.CBaseLoader)
        return _Builder(events, source).document()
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


class _Builder:
    """Builds from the parser's events, so that limits hold before memory is spent."""

    def __init__(self, events: Iterator[Any], source: str) -> None:
        self._events = events
        self._source = source
        self._anchors: dict[str, tuple[Data, int]] = {}
        self._count = 0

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

    def _spend(self, event: Any, values: int) -> None:
        self._count += values
        if self._count > MAX_VALUES:
            raise self._error(event, f"more than the limit of {MAX_VALUES} values")

    def _value(self, event: Any, depth: int) -> Data:
        if depth > MAX_DEPTH:
            raise self._error(event, f"nested deeper than the limit of {MAX_DEPTH}")
        value: Data
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(event, f"*{event.anchor} is not defined. Quote it if it is text.")
            value, size = self._anchors[event.anchor]
            self._spend(event, size)
            return value
        before = self._count
        self._spend(event, 1)
        if event.tag:
            raise self._error(event, f"YAML reads {event.tag} as a tag. Quote the value.")
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in NULLS else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1) for item in self._until_end()]
        else:
            value = self._mapping(event, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._count - before)
        return value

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
            following = next(self._events)
            if start.flow_style and getattr(following, "value", None) == "" and not following.style:
                # {AllowQos: a,b} would otherwise quietly mean AllowQos=a.
                raise self._error(event, f"{key!r} has no value. Quote a value that has commas.")
            value = self._value(following, depth)
            if key == "<<" and isinstance(value, dict):
                inherited.update(value)
            elif key in own:
                raise self._error(event, f"{key} is given twice")
            else:
                own[key] = value
        return inherited | own
