"""What a user's roles changed, as it is kept in the cache. Its key is a digest of their inputs."""

import dataclasses
import hashlib
import json
import os
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from slurmlab.cluster.roles import UsersRole
from slurmlab.core.errors import InputError, LabError
from slurmlab.core.paths import user_cache
from slurmlab.images import store
from slurmlab.results.masking import hide_everywhere
from slurmlab.scenarios.roles import ConfChanges, RoleChanges

FILE = "record.json"
MAX_FILES_OF_A_ROLE = 20_000
# Editors, git and Python write these by themselves.
NO_INPUT = (".git", "__pycache__", ".ansible")


def home() -> Path:
    return user_cache() / "roles"


@dataclass(frozen=True)
class Given:
    """The variables that a user gave a playbook beside the lab's, and the files among them."""

    variables: dict[str, Any] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)

    def digests(self) -> dict[str, str]:
        return {str(it): digest_of(it) for it in self.files}


NOTHING_GIVEN = Given()


@dataclass(frozen=True)
class Request:
    roles: list[UsersRole]
    image: str
    nodes: int
    # The user's variables. It is None in a record whose run had a vault password.
    variables: dict[str, Any] | None
    # The digest of each file that gave some of them, as -e @FILE.
    files: dict[str, str]
    # Where Ansible looks for further roles and for collections, and where it was started.
    paths: dict[str, list[str]]
    folder: str


@dataclass(frozen=True)
class Record:
    key: str
    request: Request
    # The names of the user's variables.
    variables: list[str]
    # The digest of each file and folder that the play read.
    inputs: dict[str, str]
    conf: ConfChanges
    # What the play took from a vault. The archives may hold it too.
    secrets: list[str]

    @classmethod
    def load(cls, key: str) -> "Record":
        try:
            data = json.loads((home() / key / FILE).read_text(encoding="utf-8"))
        except FileNotFoundError:
            raise LabError(
                "What this lab's roles changed is no longer in the cache. Give lab_roles again."
            ) from None
        hide_everywhere(data["secrets"])
        roles = [UsersRole(**it) for it in data["request"]["roles"]]
        request = Request(**data["request"] | {"roles": roles})
        return cls(**data | {"request": request, "conf": ConfChanges(**data["conf"])})

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps(dataclasses.asdict(self)), encoding="utf-8")

    @property
    def names(self) -> list[str]:
        return [it.name for it in self.request.roles]

    @property
    def is_current(self) -> bool:
        read = self.inputs | self.request.files
        return all(digest_of(Path(path)) == it for path, it in read.items())

    def archive(self, part: str) -> Path:
        """Return the tar archive of a host, of `config`, or of the other `shared` folders."""
        return home() / self.key / f"{part}.tar"

    def changes(self) -> RoleChanges:
        with tarfile.open(self.archive("config")) as archive:
            files = {
                os.path.normpath(it.name): file.read()
                for it in archive
                if it.isfile() and (file := archive.extractfile(it))
            }
        return RoleChanges(self.key, files, self.conf)


def files_of(path: Path) -> Iterator[Path]:
    """Yield a file, or all the files of a folder. Links are followed, as Ansible does."""
    if not path.is_dir():
        yield path
    seen, count = set(), 0
    for parent, folders, names in os.walk(path, followlinks=True):
        seen.add(Path(parent).resolve())
        fresh = (it for it in folders if Path(parent, it).resolve() not in seen)
        folders[:] = sorted(it for it in fresh if it not in NO_INPUT)
        if (count := count + 1 + len(names)) > MAX_FILES_OF_A_ROLE:
            raise InputError(f"{path}: more than the limit of {MAX_FILES_OF_A_ROLE} files")
        yield from (Path(parent, it) for it in sorted(names) if not it.endswith((".swp", "~")))


def digest_of(path: Path) -> str:
    return store.digest({str(it): _content(it) for it in files_of(path)})


def _content(path: Path) -> str:
    if not path.is_file():
        return ""
    try:
        with path.open("rb") as file:
            # A task may keep a file's mode.
            return f"{hashlib.file_digest(file, 'sha256').hexdigest()} {path.stat().st_mode}"
    except OSError as error:
        return str(error.strerror)
