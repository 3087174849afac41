"""A user's own files, as they are carried into an image or a lab."""

import os
from pathlib import Path

from slurmlab.core.errors import InputError
from slurmlab.core.textfiles import unix_text
from slurmlab.results.folder import FILE_LIST

MAX_FILES = 20_000
MAX_BYTES = 256 * 1024**2
LEFT_OUT = (".git", ".hg", "__pycache__", "node_modules")
# A folder that holds one of these is an environment, a cache or a report.
SIGNS_OF_NO_SOURCE = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", FILE_LIST}


def read_tree(root: Path) -> dict[str, bytes]:
    """Return the files by their path below `root`, following links. One file goes by its name."""
    files: dict[str, bytes] = {}
    size = 0
    try:
        for name, path in ({root.name: root} if root.is_file() else _paths(root)).items():
            size += path.stat().st_size
            if size > MAX_BYTES:
                raise InputError(f"{root}: larger than the limit of 256 MiB")
            content = path.read_bytes()
            is_script = content.startswith((b"#!", b"\xef\xbb\xbf#!")) and b"\0" not in content
            files[name] = unix_text(content) if is_script or path.suffix == ".sh" else content
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    return files


def _paths(root: Path) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    for visited, (parent, folders, names) in enumerate(os.walk(root, followlinks=True)):
        here = Path(parent)
        if here != root and SIGNS_OF_NO_SOURCE.intersection([*folders, *names]):
            folders.clear()
            continue
        folders[:] = sorted(
            name
            for name in folders
            if name not in LEFT_OUT and not here.resolve().is_relative_to((here / name).resolve())
        )
        found = (here / name for name in sorted(names) if name not in LEFT_OUT)
        paths |= {it.relative_to(root).as_posix(): it for it in found if it.is_file()}
        if len(paths) + visited > MAX_FILES:
            raise InputError(f"{root}: more than the limit of {MAX_FILES} files")
    return paths
