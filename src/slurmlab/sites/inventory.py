"""A site, from the variables of its inventory's login host. docs/sites.md describes them."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from slurmlab.core import shapes
from slurmlab.core.errors import InputError, unknown
from slurmlab.sites.jobs import Policy, Target, read_policies, read_targets, target_named
from slurmlab.sites.promises import Expected, read_expected

SITE_KEYS = (
    "site_consent",
    "site_expect",
    "site_folder",
    "site_limits",
    "site_policies",
    "site_preemption",
    "site_setup",
    "site_targets",
)
SSH_OPTIONS = {
    "ansible_user": "-l",
    "ansible_ssh_user": "-l",
    "ansible_port": "-p",
    "ansible_ssh_port": "-p",
    "ansible_private_key_file": "-i",
    "ansible_ssh_private_key_file": "-i",
}
SSH_WORDS = ("ansible_ssh_common_args", "ansible_ssh_extra_args")
CONNECTION_KEYS = (
    "ansible_connection",
    "ansible_host",
    "ansible_ssh_host",
    *SSH_OPTIONS,
    *SSH_WORDS,
)
# The default, the least and the most.
LIMITS = {
    "commands_per_minute": (120, 6, 3000),
    "jobs_at_once": (8, 3, 100),
    "wait_seconds": (600, 5, 86400),
}


@dataclass(frozen=True)
class Preemption:
    reservation: str
    victim: Target
    preemptor: Target


@dataclass(frozen=True)
class Site:
    name: str
    # What follows `ssh` and its fixed options. Empty on the login node itself.
    ssh: list[str]
    setup: str
    folder: str
    targets: dict[str, Target]
    policies: dict[str, Policy]
    preemption: Preemption | None
    # The reservations in which a job that can preempt may run.
    agreed: list[str]
    # Targets that site_consent names, to no effect.
    idle_consent: list[str]
    expected: Expected
    commands_per_minute: int
    jobs_at_once: int
    wait_seconds: int


def read_site(name: str, given: Mapping[str, object]) -> Site:
    for key in given:
        if key.lower().startswith("site_") and key not in SITE_KEYS:
            raise InputError(unknown("variable", key, SITE_KEYS))
    targets = read_targets(given.get("site_targets"))
    preemption = _preemption(given.get("site_preemption"), targets)
    consent = shapes.texts(given.get("site_consent"), "site_consent")
    reservations = {it.reservation for it in targets.values()}
    reservations |= {preemption.reservation} if preemption else set()
    names = {*targets, *reservations} - {""}
    for entry in consent:
        if entry not in names:
            raise InputError(f"site_consent: {unknown('target or reservation', entry, names)}")
    limits = shapes.record(given.get("site_limits"), LIMITS, "site_limits")
    return Site(
        name=name,
        ssh=_ssh(name, given),
        setup=shapes.text(given.get("site_setup") or "", "site_setup").strip(),
        folder=shapes.text(given.get("site_folder") or "~", "site_folder"),
        targets=targets,
        policies=read_policies(given.get("site_policies"), targets),
        preemption=preemption,
        agreed=[it for it in consent if it in reservations],
        idle_consent=[it for it in consent if it not in reservations],
        expected=read_expected(given.get("site_expect")),
        **{
            key: shapes.count(limits.get(key, default), least, most, f"site_limits: {key}")
            for key, (default, least, most) in LIMITS.items()
        },
    )


def _preemption(value: object, targets: Mapping[str, Target]) -> Preemption | None:
    if value is None:
        return None
    fields = shapes.record(value, ("preemptor", "reservation", "victim"), "site_preemption")
    victim, preemptor = (
        target_named(fields.get(key), targets, f"site_preemption: {key}")
        for key in ("victim", "preemptor")
    )
    reservation = shapes.name(fields.get("reservation"), "site_preemption: reservation")
    if reservation in targets:
        raise InputError(
            f"site_consent could not tell the target {reservation} from the reservation"
        )
    return Preemption(reservation, victim, preemptor)


def _ssh(name: str, given: Mapping[str, object]) -> list[str]:
    connection = str(given.get("ansible_connection", "ssh")).removeprefix("ansible.builtin.")
    if connection == "local":
        return []
    if connection != "ssh":
        raise InputError(f"ansible_connection: a site is reached by ssh or local, not {connection}")
    words = [
        it for key, flag in SSH_OPTIONS.items() if key in given for it in (flag, str(given[key]))
    ]
    for key in SSH_WORDS:
        try:
            words += shlex.split(str(given.get(key, "")))
        except ValueError as error:
            raise InputError(f"{key}: {error}") from None
    # No shell sees these.
    words = [str(Path(it).expanduser()) if it.startswith("~/") else it for it in words]
    return [*words, "--", str(given.get("ansible_host") or given.get("ansible_ssh_host") or name)]
