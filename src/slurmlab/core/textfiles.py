"""Reads users' files as people save them."""

import codecs
import os
import re
from pathlib import Path

from slurmlab.core.errors import InputError


def typed_path(text: str) -> Path:
    """Read a path as a shell would: ~ is the home, and ~name stays if there is no such user."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def read_bytes(path: Path, mebibytes: int = 1) -> bytes:
    try:
        with path.open("rb") as file:
            # read() takes memory for all that is asked. A pipe has no size.
            most = mebibytes * 1024**2
            content = file.read(min(os.fstat(file.fileno()).st_size or most, most) + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > most:
        raise InputError(f"{path}: larger than the limit of {mebibytes} MiB")
    return content


def read_text(path: Path) -> str:
    try:
        return unix_text(read_bytes(path)).decode()
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 at byte {error.start}. Save it as UTF-8.") from None


def unix_text(content: bytes) -> bytes:
    """Return the content without the BOM and the carriage returns that break a #! line."""
    return re.sub(rb"\r\n?", b"\n", content.removeprefix(codecs.BOM_UTF8))
