"""The commands that turn one scenario's accounts, QOS, users and reservations into another's."""

from collections.abc import Collection

from slurmlab.core.errors import InputError
from slurmlab.core.shapes import options_of
from slurmlab.scenarios.accounting import Accounting, Entries, words_of
from slurmlab.slurm.settings import option_name

# These tell a user's associations apart.
IDENTITY = ("account", "partition")
# slurmdbd makes these itself.
BUILT_IN = {("qos", "normal"), ("account", "root")}
AFRESH = "`slurmlab scenario` would start afresh with it."
NOTHING = Accounting({}, {}, {})


def names_of_qos(accounting: Accounting) -> Accounting:
    """Return its QOS without their options. Other settings may name them."""
    return Accounting({name: {} for name in accounting.qos}, {}, {})


def accounting_commands(old: Accounting, new: Accounting, source: str) -> list[list[str]]:
    """Return sacctmgr's arguments, so ordered that each name exists for as long as it is used."""
    added = [it for it in new.qos if it not in old.qos and ("qos", it.lower()) not in BUILT_IN]
    commands = [["add", "qos", ",".join(added)]] if added else []
    removals: list[list[str]] = []
    for kind, before, after in (("qos", old.qos, new.qos), ("account", old.accounts, new.accounts)):
        for name in {**after, **before}:
            is_built_in = (kind, name.lower()) in BUILT_IN
            if name not in after and not is_built_in:
                removals.insert(0, ["delete", kind, name])
            elif name not in before and kind == "account" and not is_built_in:
                commands.append(["add", kind, name, *words_of(after[name])])
            elif words := _edits(before.get(name, {}), after.get(name, {}), f"{source}: {name}"):
                commands.append(["modify", kind, name, "set", *words])
    known, wanted = _associations(old), _associations(new)
    for key in {**wanted, **known}:
        where = [f"name={key[0]}", *key[1:]]
        if key not in wanted:
            is_last = all(it[0] != key[0] for it in wanted)
            removal = ["delete", "user", *(where[:1] if is_last else where)]
            removals = removals if removal in removals else [removal, *removals]
        elif key not in known:
            commands.append(["add", "user", key[0], *words_of(wanted[key])])
        elif words := _edits(known[key], wanted[key], f"{source}: {key[0]}"):
            # sacctmgr takes no account beside what belongs to the user as a whole.
            own = [it for it in words if it.lower().startswith(("defaultaccount=", "adminlevel="))]
            for place, part in ((where[:1], own), (where, [it for it in words if it not in own])):
                commands += [["modify", "user", "where", *place, "set", *part]] if part else []
    for user in {it[0] for it in known} & {it[0] for it in wanted}:
        was, accounts = _accounts_of(old, user)[:1], _accounts_of(new, user)
        # The first account is the default, and sacctmgr removes no default account.
        is_named = any(key.lower() == "defaultaccount" for own in new.users[user] for key in own)
        if was and accounts and was != accounts[:1] and not is_named:
            default = f"DefaultAccount={accounts[0]}"
            commands.append(["modify", "user", "where", f"name={user}", "set", default])
    return commands + removals


def reservation_commands(old: Entries, new: Entries, source: str) -> list[list[str]]:
    """Return scontrol's arguments."""
    commands = [["delete", f"ReservationName={it}"] for it in old if it not in new]
    for name, options in new.items():
        if words := _edits(old.get(name, {}), options, f"{source}: {name}", ["flags"]):
            commands.append(
                ["update" if name in old else "create", f"ReservationName={name}", *words]
            )
    return commands


def _accounts_of(accounting: Accounting, user: str) -> list[str]:
    """Return a user's accounts. If a default is named, it comes first."""
    pairs = [(key.lower(), it) for own in accounting.users[user] for key, it in own.items()]
    kinds = ("defaultaccount", "account")
    return [name for kind in kinds for key, it in pairs if key == kind for name in options_of(it)]


def _associations(accounting: Accounting) -> dict[tuple[str, ...], dict[str, str]]:
    found = {}
    for user, associations in accounting.users.items():
        for own in filter(None, associations):
            identity = {key.lower(): it for key, it in own.items() if key.lower() in IDENTITY}
            found[user, *sorted(words_of(identity))] = own
    return found


def _edits(
    before: dict[str, str], after: dict[str, str], where: str, adding: Collection[str] = ()
) -> list[str]:
    kept = set(map(str.lower, after))
    for key in (it for it in before if it.lower() not in kept):
        raise InputError(
            f"{where}: {key} was taken out, and a running lab can't tell what it goes back to. "
            f"Give it a value, such as -1 for no limit. {AFRESH}"
        )
    earlier = {key.lower(): it for key, it in before.items()}
    changed = {key: it for key, it in after.items() if earlier.get(key.lower()) != it}
    for key, value in changed.items():
        # Slurm adds these to what is there, where it replaces any other value.
        if key.lower() in adding or "tres" in key.lower():
            names = set(map(option_name, options_of(value)))
            had = options_of(earlier.get(key.lower(), ""))
            gone = [it for it in had if option_name(it) not in names and it != "-1"]
            if gone and adding:
                raise InputError(f"{where}: {gone[0]} can't be taken out of {key}. {AFRESH}")
            own = [] if value == "-1" and gone else [value]
            changed[key] = ",".join([*own, *(f"{option_name(it)}=-1" for it in gone)])
    return words_of(changed)
