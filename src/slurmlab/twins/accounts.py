"""A twin's QOS, accounts and users.

alice may use every partition. bob stands for the user whose submissions the policies are about.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from slurmlab.core.errors import InputError
from slurmlab.core.shapes import options_of
from slurmlab.twins.dumps import Dump, Options
from slurmlab.twins.qos import MAX_SUBMITTED, obstacle
from slurmlab.twins.record import FEWER_ACCOUNTS, Record, created_empty

# Each is a command at every start of the twin.
MAX_ACCOUNTS = 100
MAX_OTHER_USERS = 30
STAND_IN_ACCOUNT = "standin"


@dataclass
class Named:
    """What slurm.conf and the inventory ask of the database."""

    accounts: list[str] = field(default_factory=list)
    # The QOS that alice gets.
    qos: list[str] = field(default_factory=list)
    # Of the accounts, the ones that site_targets use.
    target_accounts: list[str] = field(default_factory=list)
    denied_accounts: list[str] = field(default_factory=list)
    # Whether a user without an account is refused.
    is_enforced: bool = False


def names(value: str) -> list[str]:
    return [
        name for it in options_of(value.lower()) if (name := it.lstrip("+-")) not in ("", "all")
    ]


def option_names(entries: Iterable[Options], *keys: str) -> list[str]:
    return [
        it
        for options in entries
        for key, value in options.items()
        if key.lower() in keys
        for it in names(value)
    ]


def accounts_and_users(
    dump: Dump | None, named: Named, user: str, record: Record
) -> tuple[dict[str, Options], dict[str, list[Options]]]:
    dump = dump and _without_personal_names(dump, named)
    known = dump.accounts if dump else {}
    if user and (not dump or user.lower() not in dump.users):
        raise InputError("lab_site_user: lab_site_accounts has no such user")
    own = _default_first(dump.users[user.lower()]) if dump and user else []
    accounts = _thinned(known, [*named.accounts, *(it["Account"] for it in own)], record)
    for name in dict.fromkeys(named.accounts):
        if name not in accounts and name != "root":
            accounts[name] = {}
            record.note_loss(created_empty("account", name), "lab_site_accounts does not give it")
    home = _open_leaves({it: own for it, own in accounts.items() if it in known}, named)[:1]
    if not home and (accounts or named.qos or named.is_enforced):
        home = [STAND_IN_ACCOUNT]
        accounts.setdefault(STAND_IN_ACCOUNT, {})
        reason = "a stand-in with no limits, for alice and bob"
        record.note(f"the account {STAND_IN_ACCOUNT}", "", "added", reason)
    all_qos = dict.fromkeys(["normal", *named.qos])
    every_qos = {"QOS": ",".join(f"+{it}" for it in all_qos)} if named.qos else {}
    users = {
        "alice": [{"Account": it, **every_qos} for it in dict.fromkeys([*home, *named.accounts])],
        "bob": own or [{"Account": it} for it in dict.fromkeys(named.target_accounts or home)],
    }
    if dump:
        users |= _others(dump, accounts, user.lower())
        reason = (
            "bob is lab_site_user, alice may use every partition, and a few others are numbered"
        )
        record.note("users", "", "replaced", reason)
    return accounts, {name: it for name, it in users.items() if it}


def _open_leaves(accounts: dict[str, Options], named: Named) -> list[str]:
    """Return the accounts whose jobs can run.

    A Deny list or a low limit also closes the accounts below the one that it is set on.
    """
    closed = set(named.denied_accounts)
    for name, own in accounts.items():
        is_cramped = name != "root" and obstacle(own, submitted=MAX_SUBMITTED, nodes=2)
        if is_cramped or own.get("Parent") in closed - {"root"}:
            closed.add(name)
    others = {"root", *closed, *option_names(accounts.values(), "parent")}
    return [it for it in accounts if it not in others]


def _without_personal_names(dump: Dump, named: Named) -> Dump:
    """Rename the accounts that bear a user's name, as some sites have for each user."""
    personal = sorted((dump.accounts.keys() & dump.users.keys()) - {"root", *named.accounts})
    new = {name: f"personal{number}" for number, name in enumerate(personal, 1)}

    def renamed(options: Options) -> Options:
        keys = ("account", "defaultaccount", "parent")
        return {key: new.get(it, it) if key.lower() in keys else it for key, it in options.items()}

    return Dump(
        {new.get(name, name): renamed(it) for name, it in dump.accounts.items()},
        {name: list(map(renamed, own)) for name, own in dump.users.items()},
    )


def _default_first(associations: list[Options]) -> list[Options]:
    """Put each user's default account first, since Slurm takes the first for the default."""
    default = option_names(associations, "defaultaccount")[:1]
    ordered = sorted(associations, key=lambda it: [it["Account"]] != default)
    return [
        {key: it for key, it in own.items() if key.lower() != "defaultaccount"} for own in ordered
    ]


def _thinned(accounts: dict[str, Options], needed: list[str], record: Record) -> dict[str, Options]:
    kept: set[str] = set()
    for name in [*needed, *list(accounts)[:MAX_ACCOUNTS]]:
        while name in accounts and name not in kept:
            kept.add(name)
            name = accounts[name].get("Parent", "")
    if len(kept) < len(accounts):
        reason = (
            f"{len(kept)} of {len(accounts)} are kept: those named, and the first {MAX_ACCOUNTS}"
        )
        record.note_loss(FEWER_ACCOUNTS, reason)
    return {name: options for name, options in accounts.items() if name in kept}


def _others(dump: Dump, accounts: dict[str, Options], left_out: str) -> dict[str, list[Options]]:
    others: dict[str, list[Options]] = {}
    members: Counter[str] = Counter()
    for name, associations in dump.users.items():
        kept = [it for it in _default_first(associations) if it["Account"] in accounts][:5]
        is_wanted = kept and members[kept[0]["Account"]] < 2 and len(others) < MAX_OTHER_USERS
        if is_wanted and name not in ("root", left_out):
            members[kept[0]["Account"]] += 1
            others[f"user{len(others) + 1}"] = kept
    return others
