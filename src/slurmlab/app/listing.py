"""`slurmlab list`: the scenarios, checks and situations that come with the lab."""

import ast
from collections.abc import Iterator

from slurmlab.clients.situations import SITUATIONS
from slurmlab.core.paths import ROOT
from slurmlab.results.topics import sentence_of
from slurmlab.scenarios import catalog
from slurmlab.scenarios.scenario import read_scenario

Entries = Iterator[tuple[str, str]]


def _scenarios() -> Entries:
    return ((name, read_scenario(it).description) for name, it in catalog.shipped().items())


def _checks() -> Entries:
    for file in sorted((ROOT / "verify").rglob("test_*.py")):
        for it in ast.parse(file.read_bytes()).body:
            if isinstance(it, ast.FunctionDef) and it.name.startswith("test_"):
                yield f"{file.relative_to(ROOT)}::{it.name}", ast.get_docstring(it) or ""


def _situations() -> Entries:
    return ((it.name, it.about) for it in SITUATIONS.values())


# Each kind's entries, and the words above them.
KINDS = {
    "scenarios": (_scenarios, "Scenarios, for --scenarios and --scenario"),
    "checks": (_checks, "Checks, for --checks"),
    "situations": (_situations, "Situations of a client, for --situations"),
}


def listing(kind: str | None) -> str:
    """Return a line for each entry. One kind comes without a heading, for scripts."""
    parts = []
    for entries, heading in [KINDS[kind]] if kind else KINDS.values():
        rows = [(name, sentence_of(name, about.split("\n\n")[0])) for name, about in entries()]
        width = min(30, max(len(name) for name, _ in rows))
        lines = [f"{name:{width}}  {about}".rstrip() for name, about in rows]
        parts.append("\n".join(lines if kind else [f"{heading}:", *lines]))
    return "\n\n".join(parts)
