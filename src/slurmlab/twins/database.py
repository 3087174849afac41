"""What a twin's accounting database holds, and which checks its holes rule out."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from slurmlab.cluster.variables import Variables
from slurmlab.core.errors import InputError
from slurmlab.slurm.values import meaning
from slurmlab.twins.accounts import Named, accounts_and_users, names, option_names
from slurmlab.twins.dumps import Dump, Options, read_dump, read_qos
from slurmlab.twins.jobs import allows, by_preference, options_of_targets
from slurmlab.twins.qos import STAND_IN, URGENT_STAND_IN
from slurmlab.twins.record import Record, created_empty, listed, partition_topic
from slurmlab.twins.siteconf import Settings, plain, value_in

GIVE_QOS = "Give the output of `sacctmgr -P show qos` as lab_site_qos."
GIVE_ACCOUNTS = "Give the file that `sacctmgr dump CLUSTER` writes as lab_site_accounts."


def contents(
    variables: Variables,
    settings: Settings,
    partitions: dict[str, Settings],
    inventory: Mapping[str, Any],
    record: Record,
) -> dict[str, Any]:
    """Return the keys qos, accounts and users of scenario.yml.

    It may take a key out of `settings`, and let stand-in QOS into one of `partitions`.
    """
    if not meaning("AccountingStorageType", value_in(settings, "AccountingStorageType")):
        settings.pop("accountingstoragetype", None)
        record.note("AccountingStorageType", "", "added", "checks read accounting's records")
    dump = read_dump(variables.site_accounts) if variables.site_accounts else None
    given = read_qos(variables.site_qos) if variables.site_qos else {}
    if variables.site_user and not dump:
        raise InputError("lab_site_user has no use without lab_site_accounts")

    everywhere, of_targets = partitions.values(), options_of_targets(inventory)
    target_accounts = option_names(of_targets, "account")
    used = _named_by(everywhere, "QOS", "AllowQos", "DenyQos") + option_names(of_targets, "qos")
    enforced = meaning("AccountingStorageEnforce", value_in(settings, "AccountingStorageEnforce"))
    stand_ins = _stand_in_qos(settings, partitions, given, record)
    named = Named(
        accounts=_named_by(everywhere, "AllowAccounts", "DenyAccounts") + target_accounts,
        qos=[*used, *given, *stand_ins],
        target_accounts=target_accounts,
        denied_accounts=_named_by(everywhere, "DenyAccounts"),
        is_enforced=bool(enforced - {"0", "nojobs", "nosteps"}),
    )
    accounts, users = accounts_and_users(dump, named, variables.site_user, record)
    entries = [*accounts.values(), *given.values(), *(it for own in users.values() for it in own)]
    used += option_names(entries, "qos", "defaultqos", "preempt")
    empty = [it for it in dict.fromkeys(used) if it not in {*given, *stand_ins, "normal"}]
    for name in empty:
        record.note_loss(created_empty("QOS", name), "lab_site_qos does not give it")

    _note_unknown_accounts(variables, partitions, dump, named, record)
    _note_unknown_qos(partitions, given, empty, named.is_enforced, record)
    qos: dict[str, Options] = given | {it: {} for it in empty} | stand_ins
    return {"qos": qos, "accounts": accounts, "users": users}


def _named_by(partitions: Iterable[Settings], *keys: str) -> list[str]:
    return [it for own in partitions for key in keys for it in names(value_in(own, key))]


def _stand_in_qos(
    settings: Settings, partitions: dict[str, Settings], given: dict[str, Options], record: Record
) -> dict[str, Options]:
    """Return the QOS that checks need, where the site's own are not known."""
    stand_ins: dict[str, Options] = {}
    if "normal" in _named_by(partitions.values(), "DenyQos"):
        stand_ins[STAND_IN] = {}
    if not given and meaning("PreemptType", value_in(settings, "PreemptType")) == {"qos"}:
        stand_ins = {STAND_IN: {}, URGENT_STAND_IN: {"Preempt": STAND_IN}}
        record.lacks(
            "Which QOS preempts which is unknown, so PreemptMode is checked with two stand-in "
            f"QOS. {GIVE_QOS}"
        )
        best = partitions[by_preference({name: plain(it) for name, it in partitions.items()})[0]]
        if not allows(plain(best), STAND_IN):
            allowed = best["allowqos"]
            best["allowqos"] = replace(allowed, value=",".join([allowed.value, *stand_ins]))
            record.note(allowed.key, allowed.where, "widened", "it lets the stand-in QOS in")
    for name in stand_ins:
        record.note(f"the QOS {name}", "", "added", "a stand-in with no limits, for alice")
    return stand_ins


def _note_unknown_qos(
    partitions: dict[str, Settings],
    given: dict[str, Options],
    empty: list[str],
    is_enforced: bool,
    record: Record,
) -> None:
    topics = [
        partition_topic(name)
        for name, own in partitions.items()
        if set(_named_by([own], "QOS", "AllowQos")) - given.keys() - {STAND_IN, URGENT_STAND_IN}
    ]
    if empty or topics or (is_enforced and not given):
        which = f"QOS {listed(empty)}" if empty else "the site's QOS"
        sentence = f"The limits of {which} are unknown, so the twin sets none. {GIVE_QOS}"
        record.lacks(sentence, *topics, *["qos"] * is_enforced)


def _note_unknown_accounts(
    variables: Variables,
    partitions: dict[str, Settings],
    dump: Dump | None,
    named: Named,
    record: Record,
) -> None:
    known = {"root", *(dump.accounts if dump else ())}
    topics = [
        partition_topic(name)
        for name, own in partitions.items()
        if set(_named_by([own], "AllowAccounts")) - known
    ]
    if any(it.what.startswith("AccountingStorageEnforce") for it in record.changes):
        sentence = "The site's WCKeys are unknown, so none is asked for. Check with accept.yml."
        record.lacks(sentence, "accounts")
    if named.is_enforced and not dump:
        sentence = "The limits of accounts and users are unknown, so the twin sets none."
        record.lacks(f"{sentence} {GIVE_ACCOUNTS}", "accounts", *topics)
    elif empty := [it for it in named.accounts if it not in known]:
        sentence = f"The members and limits of account {listed(empty)} are unknown."
        record.lacks(f"{sentence} {GIVE_ACCOUNTS}", *topics)
    if named.is_enforced and dump and not variables.site_user:
        sentence = "Whose limits to check policies with is unknown. Name a user as lab_site_user."
        record.lacks(sentence, "accounts")
