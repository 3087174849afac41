"""Which checkout a lab belongs to. A checkout keeps its labs when it is moved, and a copy has none.

A lab's label holds the checkout's path and a token. The token is in the checkout's cache, with the
place at which it was last used.
"""

import json
import secrets
from functools import cache
from pathlib import Path
from typing import NamedTuple

import filelock

from slurmlab.core.paths import INSTALLED, ROOT, user_cache

RECORD = ".cache/checkout.json"
SEPARATOR = " #"


class Record(NamedTuple):
    token: str
    path: str
    device: int
    inode: int


def new_label() -> str:
    """Return the label for a lab that this checkout starts."""
    return str(ROOT) if INSTALLED else f"{ROOT}{SEPARATOR}{_own_token()}"


def home_of(label: str) -> Path:
    """Return where the checkout that made this label is now, as far as can be told."""
    path, separator, token = label.rpartition(SEPARATOR)
    if not separator or not token.isalnum():
        return Path(label)
    if _holds(ROOT, token) and token == _own_token():
        return ROOT
    return _moved_to(token) or Path(path)


def is_ours(label: str) -> bool:
    return home_of(label) == ROOT


@cache
def _own_token() -> str:
    if (record := _read(ROOT)) and record.path == str(ROOT):
        return record.token
    with filelock.FileLock((ROOT / RECORD).with_suffix(".lock")):
        if (record := _read(ROOT)) and record.path == str(ROOT):
            return record.token
        token = record.token if record and _was_moved(record) else secrets.token_hex(8)
        if record and token == record.token:
            # A new checkout at the old path must not take this one's labs for its own.
            _new_address(token).parent.mkdir(parents=True, exist_ok=True)
            _new_address(token).write_text(str(ROOT), encoding="utf-8")
        here, draft = ROOT.stat(), (ROOT / RECORD).with_suffix(".new")
        draft.write_text(json.dumps([token, str(ROOT), here.st_dev, here.st_ino]), encoding="utf-8")
        draft.replace(ROOT / RECORD)
    return token


def _was_moved(record: Record) -> bool:
    """Return whether this checkout was moved here, and not copied.

    Within a file system a move keeps the inode. Between two, it leaves no original behind.
    """
    here = ROOT.stat()
    if here.st_dev == record.device:
        return here.st_ino == record.inode
    places = (Path(record.path).resolve(), _moved_to(record.token))
    return not any(it and it != ROOT and _holds(it, record.token) for it in places)


def _read(checkout: Path) -> Record | None:
    try:
        return Record(*json.loads((checkout / RECORD).read_text(encoding="utf-8")))
    except (FileNotFoundError, NotADirectoryError):
        return None


def _holds(checkout: Path, token: str) -> bool:
    record = _read(checkout)
    return record is not None and record.token == token


def _moved_to(token: str) -> Path | None:
    if not _new_address(token).exists():
        return None
    checkout = Path(_new_address(token).read_text(encoding="utf-8")).resolve()
    return checkout if _holds(checkout, token) else None


def _new_address(token: str) -> Path:
    return user_cache() / "moved" / token
