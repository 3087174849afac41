"""Finds the user's own Ansible roles: the values of lab_roles."""

import configparser
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from slurmlab.core.errors import InputError, nearest_name, unknown
from slurmlab.core.textfiles import typed_path
from slurmlab.scenarios.hosts import DAEMONS

MAX_ROLES = 100
IN_A_COLLECTION = re.compile(r"[a-z]\w*\.[a-z]\w*\.\w+", re.ASCII)
# Where Ansible looks, unless it is told otherwise.
DEFAULT_PATHS = {
    "roles": "~/.ansible/roles:/usr/share/ansible/roles:/etc/ansible/roles",
    "collections": "~/.ansible/collections:/usr/share/ansible/collections",
}


@dataclass(frozen=True)
class UsersRole:
    # Its folder, or its full name in a collection.
    role: str
    # The group of hosts that get it.
    group: str = "lab"

    def __str__(self) -> str:
        return self.role if self.group == "lab" else f"{self.role}@{self.group}"

    @property
    def name(self) -> str:
        return Path(str(self)).name


def search_path(kind: str) -> list[str]:
    """Return where Ansible would find the user's roles or collections from the current folder."""
    config = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=(";",))
    try:
        config.read("ansible.cfg", encoding="utf-8-sig")
    except (configparser.Error, UnicodeDecodeError) as error:
        raise InputError(f"ansible.cfg can't be read: {error}") from None
    configured = config.get("defaults", f"{kind}_path", fallback=DEFAULT_PATHS[kind])
    text = os.environ.get(f"ANSIBLE_{kind.upper()}_PATH") or configured
    return [str(typed_path(it).absolute()) for it in (kind, *text.split(os.pathsep))]


def find_roles(entries: Sequence[str]) -> list[UsersRole]:
    if len(entries) > MAX_ROLES:
        raise InputError(f"lab_roles: more than the limit of {MAX_ROLES} roles")
    return list(dict.fromkeys(map(_find, entries)))


def _find(entry: str) -> UsersRole:
    name, at, group = entry.rpartition("@")
    if not at or "/" in group or os.path.isdir(typed_path(entry)):  # noqa: PTH112
        name, group = entry, "lab"
    if (group := group.lower()) not in (*DAEMONS, "lab"):
        raise InputError(f"lab_roles: {unknown('group', group, (*DAEMONS, 'lab'))}")
    folders = [] if "/" in name else list(map(Path, search_path("roles")))
    for place in [*(it / name for it in folders), typed_path(name)] if name else ():
        if any(os.path.isdir(place / it) for it in ("tasks", "meta")):  # noqa: PTH112
            return UsersRole(os.path.abspath(place), group)  # noqa: PTH100
    if IN_A_COLLECTION.fullmatch(name):
        return UsersRole(name, group)
    if "/" in name or os.path.exists(name):  # noqa: PTH110
        raise InputError(f"lab_roles: {name} is no role, which is a folder that holds tasks/.")
    nearest = nearest_name(name, (it.parent.name for at in folders for it in at.glob("*/tasks")))
    hint = f"Did you mean {nearest}?" if nearest else "Give its path."
    raise InputError(f"lab_roles: no role {name!r} in {', '.join(map(str, folders))}. {hint}")
