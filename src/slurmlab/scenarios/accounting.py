"""A scenario's QOS, accounts and users."""

import re
from dataclasses import dataclass
from typing import Any

from slurmlab.core import shapes
from slurmlab.core.errors import InputError
from slurmlab.slurm.settings import merge, read_layer

IMAGE_USERS = ("alice", "bob")
FIRST_EXTRA_UID = 3001
MAX_ENTRIES = 1000

Entries = dict[str, dict[str, str]]


@dataclass(frozen=True)
class Accounting:
    """A scenario's QOS, accounts and users. Each entry holds options as sacctmgr takes them."""

    qos: Entries
    accounts: Entries
    # A user may have several associations, each with options of its own.
    users: dict[str, list[dict[str, str]]]

    @classmethod
    def read(cls, fields: dict[str, Any], where: str) -> "Accounting":
        qos, accounts = (
            read_entries(fields.get(it), f"{where}: {it}") for it in ("qos", "accounts")
        )
        at = f"{where}: users"
        users = {
            name: [
                read_entries({name: it}, at)[name]
                for it in (own if isinstance(own, list) else [own])
            ]
            for name, own in shapes.mapping(fields.get("users"), at).items()
        }
        if sum(map(len, users.values())) > MAX_ENTRIES:
            raise InputError(f"{at}: more than the limit of {MAX_ENTRIES}")
        for user in users:
            if not re.fullmatch(r"[a-z][a-z0-9_-]{0,31}", user):
                raise InputError(f"{where}: users: {user!r} can't be a login name")
        return cls(qos, accounts, users)

    def extra_users(self) -> dict[str, int]:
        """Return the uid of each user that the image does not have."""
        names = [name for name in self.users if name not in (*IMAGE_USERS, "root", "slurm")]
        return {name: uid for uid, name in enumerate(names, FIRST_EXTRA_UID)}


def read_entries(value: object, where: str) -> Entries:
    entries = shapes.mapping(value, where)
    if len(entries) > MAX_ENTRIES:
        raise InputError(f"{where}: more than the limit of {MAX_ENTRIES}")
    return {
        shapes.name(name, where): merge([read_layer(options, f"{where}: {name}")])
        for name, options in entries.items()
    }


def words_of(options: dict[str, str]) -> list[str]:
    return [f"{key}={value}" for key, value in options.items()]
