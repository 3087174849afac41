"""Sentences for the user, from a playbook whose own output may be hidden."""

import json
from pathlib import Path


def append(file: Path, sentence: str) -> None:
    with file.open("a", encoding="utf-8") as stream:
        print(json.dumps(sentence), file=stream)


def read(file: Path) -> list[str]:
    lines = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
    return list(map(json.loads, lines))
