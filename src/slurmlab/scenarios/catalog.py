"""Finds scenarios by name, glob or path."""

import glob
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from slurmlab.core.errors import InputError, unknown
from slurmlab.core.paths import ROOT
from slurmlab.core.textfiles import typed_path
from slurmlab.scenarios.scenario import DESCRIPTION_FILE


def shipped() -> dict[str, Path]:
    files = sorted((ROOT / "scenarios").glob(f"*/{DESCRIPTION_FILE}"))
    return {file.parent.name: file.parent for file in files}


def find(reference: str, relative_to: Path = Path()) -> Path:
    """Return a scenario's folder. A bare name means the shipped one, if there is one."""
    known = shipped()
    if reference.lower() in known:
        return known[reference.lower()]
    path = (relative_to / typed_path(reference)).resolve()
    folder = path.parent if path.name == DESCRIPTION_FILE else path
    if (folder / DESCRIPTION_FILE).is_file():
        return folder
    if "/" in reference or folder.is_dir():
        raise InputError(f"{folder} is not a scenario: it holds no {DESCRIPTION_FILE}")
    raise InputError(unknown("scenario", reference, known))


def select(references: Sequence[str]) -> dict[str, Path]:
    """Return folders by name. A user's folder replaces the shipped scenario of its name."""
    known = shipped()
    chosen: dict[str, Path] = {}
    for reference in dict.fromkeys(references):
        for folder in _matches(reference, known):
            standard = known.get(folder.name)
            earlier = chosen.setdefault(folder.name, folder)
            if earlier == standard:
                chosen[folder.name] = folder
            elif folder not in (standard, earlier):
                raise InputError(f"two scenarios are named {folder.name}: {earlier} and {folder}")
    return chosen


def _matches(reference: str, known: dict[str, Path]) -> list[Path]:
    if not set("*?[") & set(reference) or Path(reference).exists():
        return [find(reference)]
    if "/" in reference:
        pattern = typed_path(reference).absolute() / DESCRIPTION_FILE
        files = glob.glob(str(pattern), recursive=True, include_hidden=True)  # noqa: PTH207
        folders = sorted(Path(file).parent.resolve() for file in files)
    else:
        folders = [folder for name, folder in known.items() if fnmatchcase(name, reference.lower())]
    if not folders:
        raise InputError(f"no scenario matches {reference!r}. Known: {', '.join(known)}.")
    return folders
