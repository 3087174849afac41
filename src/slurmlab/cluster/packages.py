"""Packages that a user adds to an image, by lab_packages and lab_pip or in client.yml."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from slurmlab.core.errors import InputError

MAX_PACKAGES = 1000
LOCAL = re.compile(r"[./~]|[\w.-]+/|[^:@]+\.(whl|tar\.gz)(\[.*\])?$")


@dataclass(frozen=True)
class Packages:
    system: list[str] = field(default_factory=list)
    # As pip takes them.
    requirements: list[str] = field(default_factory=list)
    # Python projects and archives on this host, each with its extras.
    sources: dict[Path, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.system or self.python)

    @property
    def python(self) -> list[str]:
        return [*self.requirements, *(f"{path}{extras}" for path, extras in self.sources.items())]


def system_packages(names: Iterable[str], where: str) -> list[str]:
    found = _few(names, where)
    for name in found:
        # apt takes a minus at the end as an order to remove the package.
        if not re.fullmatch(r"[A-Za-z0-9][\w+.:=~-]*(?<!-)", name, re.ASCII):
            raise InputError(f"{where}: {name!r} is not the name of a package")
    return found


def python_packages(
    entries: Iterable[str], folder: Path, where: str
) -> tuple[list[str], dict[Path, str]]:
    """Return the requirements, and the sources. A path may begin at `folder`."""
    requirements, sources = [], {}
    for entry in _few(entries, where):
        if re.match(r"[-<>=!]|~=", entry) or "\n" in entry:
            raise InputError(
                f"{where}: {entry!r} is not a package. Quote a requirement that has commas."
            )
        if re.fullmatch(r"[^:@]*\.(txt|in)", entry):
            raise InputError(f"{where}: {entry} is a list of requirements. Name each package.")
        if LOCAL.match(entry):
            name, bracket, extras = entry.partition("[")
            path = (folder / Path(name).expanduser()).resolve()
            if not path.exists():
                raise InputError(f"{where}: {path} does not exist")
            sources[path] = bracket + extras
        else:
            requirements.append(entry)
    return requirements, sources


def split_requirements(text: str) -> list[str]:
    """Split at line ends and commas, but not inside `tool[a,b]>=1,<2`."""
    return [it.strip() for it in re.split(r"\n|,(?!\s*(?:[<>=!]|~=)|[^\[\]\n]{0,200}\])", text)]


def _few(entries: Iterable[str], where: str) -> list[str]:
    found = list(dict.fromkeys(entries))
    if len(found) > MAX_PACKAGES:
        raise InputError(f"{where}: more than the limit of {MAX_PACKAGES} packages")
    return found
