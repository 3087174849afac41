"""Reads the markers `scenario`, `portable` and `stage`, and names a mistake in them."""

import os
from typing import get_args

import pytest

from slurmlab.cluster.cases import STAGES, Case, Over, Portable
from slurmlab.cluster.needs import NEEDS
from slurmlab.core.errors import unknown

KINDS_OF_CLUSTER = ("lab", "twin", "site")
FATES = ("CANCEL", "REQUEUE", "SUSPEND", "OFF")


def closest(item: pytest.Item, name: str) -> list[pytest.Mark]:
    """Return the markers of the narrowest level that has any: case, function, class or module."""
    callspec = getattr(item, "callspec", None)
    if of_case := [it for it in (callspec.marks if callspec else ()) if it.name == name]:
        return of_case
    found = list(item.iter_markers_with_node(name))
    return [marker for node, marker in found if node is found[0][0]]


def portable_of(node: pytest.Item) -> Portable | None:
    if stage := node.get_closest_marker("stage"):
        return Portable(on=("upgrade",), stages=stage.args)
    marker = node.get_closest_marker("portable")
    return Portable(*marker.args, **marker.kwargs) if marker else None


def case_of(item: pytest.Item) -> Case | None:
    callspec = getattr(item, "callspec", None)
    case: Case | None = callspec.params.get("lab_place") if callspec else None
    return case


def scenario_patterns(item: pytest.Item) -> list[str]:
    """Return the names, globs and folders in the markers, from the top one down."""
    return [str(it) for marker in reversed(closest(item, "scenario")) for it in marker.args]


def are_several(patterns: list[str]) -> bool:
    return len(patterns) > 1 or bool(set("*?[") & set("".join(patterns)))


def mistake_in(item: pytest.Item) -> str:
    """Return what is wrong with the check's markers, or an empty text."""
    for marker in closest(item, "scenario"):
        are_names = all(isinstance(it, str | os.PathLike) and it for it in marker.args)
        if marker.kwargs or not marker.args or not are_names:
            given = [*map(repr, marker.args), *(f"{k}={it!r}" for k, it in marker.kwargs.items())]
            return (
                f"scenario({', '.join(given)}) names no scenario. "
                'Give the names alone, such as scenario("plain", "requeue-*").'
            )
    for marker in closest(item, "stage"):
        for word in marker.args:
            if not isinstance(word, str) or word not in STAGES:
                return f"stage: {unknown('stage', str(word), STAGES)}"
        if marker.kwargs or len(closest(item, "stage")) > 1:
            return 'give all stages in one marker, such as stage("database", "controller")'
    found = closest(item, "portable")
    if len(found) > 1:
        return "it has the marker `portable` twice. Give all arguments in one."
    try:
        return "".join(_mistake_in_portable(Portable(*it.args, **it.kwargs)) for it in found)
    except TypeError as error:
        return f"the marker `portable` can't be read: {error}"


def _mistake_in_portable(portable: Portable) -> str:
    if isinstance(portable.needs, str):
        return f"portable: `needs` takes a tuple, such as ({portable.needs!r},)"
    if not portable.on:
        return "portable: `on` is empty, so the check would run nowhere"
    kinds = [portable.on] if isinstance(portable.on, str) else portable.on
    for argument, given, known in (
        ("over", [portable.over], get_args(Over)),
        ("needs", portable.needs, tuple(NEEDS)),
        ("on", kinds, KINDS_OF_CLUSTER),
        ("mode", [portable.mode] if portable.over == "contests" else [], FATES),
    ):
        for word in given:
            if word not in known:
                return f"portable: {argument}: {unknown('value', str(word), known)}"
    return ""
