"""A scenario's QOS, accounts and users, and the commands that create them."""

import re
from dataclasses import dataclass
from typing import Any

from slurmlab.errors import InputError
from slurmlab.inputs import shapes
from slurmlab.scenarios.settings import merge, read_layer

IMAGE_USERS = ("alice", "bob")
FIRST_EXTRA_UID = 3001
MAX_ENTRIES = 1000

Entries = dict[str, dict[str, str]]


@dataclass(frozen=True)
class Accounting:
    """Each entry holds options as sacctmgr takes them."""

    qos: Entries
    accounts: Entries
    users: Entries

    @classmethod
    def read(cls, fields: dict[str, Any], where: str) -> "Accounting":
        qos, accounts, users = (
            read_entries(fields.get(key), f"{where}: {key}") for key in ("qos", "accounts", "users")
        )
        for user in users:
            if not re.fullmatch(r"[a-z][a-z0-9_-]{0,31}", user):
                raise InputError(f"{where}: users: {user!r} can't be a login name")
        return cls(qos, accounts, users)

    def commands(self) -> list[list[str]]:
        """Arguments for sacctmgr, in an order in which each name exists before it is used."""
        # slurmdbd makes the QOS `normal` itself, and one QOS may name another in Preempt.
        commands = [["add", "qos", name] for name in self.qos if name.lower() != "normal"]
        commands += [
            ["modify", "qos", name, "set", *_words(options)]
            for name, options in self.qos.items()
            if options
        ]
        commands += [["add", "account", name, *_words(it)] for name, it in self.accounts.items()]
        commands += [["add", "user", name, *_words(it)] for name, it in self.users.items() if it]
        return commands

    def extra_users(self) -> dict[str, int]:
        """The uid of each user that the image does not have."""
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


def _words(options: dict[str, str]) -> list[str]:
    return [f"{key}={value}" for key, value in options.items()]
