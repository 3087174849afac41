"""What a twin's accounting database holds, and which checks its holes rule out."""

from collections.abc import Iterable, Mapping
from typing import Any

from slurmlab.errors import InputError
from slurmlab.inputs.variables import Variables
from slurmlab.slurm.values import meaning
from slurmlab.twins.accounts import Named, accounts_and_users, names, option_names
from slurmlab.twins.dumps import read_dump, read_qos
from slurmlab.twins.jobs import options_of_targets
from slurmlab.twins.record import Record, created_empty, partition_topic
from slurmlab.twins.siteconf import Settings, value_in


def contents(
    variables: Variables,
    settings: Settings,
    partitions: dict[str, Settings],
    inventory: Mapping[str, Any],
    record: Record,
) -> dict[str, Any]:
    """The keys qos, accounts and users of scenario.yml. It may take keys out of `settings`."""
    if not meaning("AccountingStorageType", value_in(settings, "AccountingStorageType")):
        settings.pop("accountingstoragetype", None)
        record.note("AccountingStorageType", "", "added", "checks read accounting's records")
    dump = read_dump(variables.site_accounts) if variables.site_accounts else None
    listed = read_qos(variables.site_qos) if variables.site_qos else {}
    if variables.site_user and not dump:
        raise InputError("lab_site_user has no use without lab_site_accounts")

    everywhere, of_targets = partitions.values(), options_of_targets(inventory)
    target_accounts = option_names(of_targets, "account")
    named = Named(
        accounts=_named_by(everywhere, "AllowAccounts", "DenyAccounts") + target_accounts,
        qos=_named_by(everywhere, "AllowQos") + option_names(of_targets, "qos"),
        target_accounts=target_accounts,
        denied_accounts=_named_by(everywhere, "DenyAccounts"),
    )
    accounts, users = accounts_and_users(dump, named, variables.site_user, record)
    entries = [*accounts.values(), *listed.values(), *(it for own in users.values() for it in own)]
    used = _named_by(everywhere, "QOS", "AllowQos", "DenyQos")
    used += option_names(entries, "qos", "defaultqos", "preempt")
    empty = [it for it in dict.fromkeys(used) if it not in listed and it != "normal"]
    for name in empty:
        record.note_loss(created_empty("QOS", name), "lab_site_qos does not give it")

    given = dump.accounts if dump else {}
    for name, own in partitions.items():
        lacking = [f"QOS {it}" for it in _named_by([own], "QOS", "AllowQos") if it not in listed]
        lacking += [f"account {it}" for it in _named_by([own], "AllowAccounts") if it not in given]
        if lacking:
            record.gaps[partition_topic(name)] = f"its {lacking[0]} was created empty"
    _settle_enforcement(variables, settings, bool(listed) and not empty, record)
    return {"qos": listed | {it: {} for it in empty}, "accounts": accounts, "users": users}


def _named_by(partitions: Iterable[Settings], *keys: str) -> list[str]:
    return [it for own in partitions for key in keys for it in names(value_in(own, key))]


def _settle_enforcement(
    variables: Variables, settings: Settings, has_all_qos: bool, record: Record
) -> None:
    if any(it.what.startswith("AccountingStorageEnforce") for it in record.changes):
        record.gaps["accounts"] = "an option of AccountingStorageEnforce was dropped"
    enforced = settings.get("accountingstorageenforce")
    if not enforced or not meaning(enforced.key, enforced.value) - {"0"}:
        return
    if not variables.site_accounts:
        del settings["accountingstorageenforce"]
        record.note(enforced.key, enforced.where, "dropped", "lab_site_accounts is not given")
        record.gaps["accounts"] = "enforcement was dropped, for want of lab_site_accounts"
    elif not has_all_qos:
        record.gaps["qos"] = "QOS were created empty, for want of lab_site_qos"
    elif not variables.site_user:
        record.gaps["accounts"] = "no user's own limits are in force, for want of lab_site_user"
