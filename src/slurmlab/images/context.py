"""The files that an image is built from: the lab's own, and a user's packages or tree."""

import hashlib
import itertools
import os
import shutil
from pathlib import Path

from slurmlab.cluster.sources import Source
from slurmlab.core.errors import InputError
from slurmlab.core.paths import ROOT
from slurmlab.images import store

RECIPE = ROOT / "roles" / "image" / "files"
MAX_FILES = 50_000
MAX_BYTES = 4 * 1024**3


class BuildContext:
    def __init__(self, source: Source) -> None:
        self.own_path = source.location if source.kind == "prefix" else "/usr/local/lib/lab/own"
        # The host's file for each name in the context.
        self._files = {path.relative_to(RECIPE).as_posix(): path for path in _walk(RECIPE)}
        folder = Path(source.location)
        if source.kind == "debs":
            self._files |= {f"own/{path.name}": path.resolve() for path in folder.glob("*.deb")}
        elif source.kind == "prefix":
            self._files |= {f"own/{path.relative_to(folder)}": path for path in _walk(folder)}

    def digest(self) -> str:
        try:
            if sum(path.lstat().st_size for path in self._files.values()) > MAX_BYTES:
                raise InputError("lab_slurm: the folder is larger than the limit of 4 GiB")
            return store.digest({name: _identity(name, it) for name, it in self._files.items()})
        except OSError as error:
            raise InputError(f"{error.filename}: {error.strerror}") from None

    def copy_to(self, folder: Path) -> None:
        (folder / "own").mkdir()
        for name, path in self._files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, folder / name, follow_symlinks=False)
            if name.startswith("bin/"):
                # An installed wheel may have lost the run bits.
                (folder / name).chmod(0o755)


def _walk(folder: Path) -> list[Path]:
    paths = list(itertools.islice(folder.rglob("*"), MAX_FILES + 1))
    if len(paths) > MAX_FILES:
        raise InputError(f"{folder}: more than the limit of {MAX_FILES} files")
    return [path for path in paths if path.is_symlink() or path.is_file()]


def _identity(name: str, path: Path) -> str:
    if path.is_symlink():
        return f"link to {path.readlink()}"
    # The recipe sets its own run bits, so a wheel and a checkout share their images.
    is_program = name.startswith("own/") and os.access(path, os.X_OK)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() + "x" * is_program
