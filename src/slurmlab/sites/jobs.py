"""Where a site's inventory lets jobs go, and what it says that submissions should get."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from slurmlab.core import shapes
from slurmlab.core.errors import InputError, unknown
from slurmlab.results.secrecy import is_secret
from slurmlab.slurm.settings import Layer, read_layer
from slurmlab.slurm.values import clock_seconds

DEFAULT_TIME = "00:05:00"
MAX_ENTRIES = 200
OWN_KEYS = ("account", "partition", "qos", "reservation", "time")
# With these a job would escape the run's folder, records or guards. sbatch takes any prefix.
RESERVED = (
    "begin chdir clusters dependency error gid help hold input open-mode output parsable "
    "priority quiet test-only uid usage version wait wrap"
)
RESERVED_FOR_CHECKS = "array gpus job-name nodelist nodes no-requeue ntasks requeue"
Options = dict[str, str | bool]


@dataclass(frozen=True)
class Target:
    name: str
    options: Options
    sweep: bool
    # Whether the sweep also starts the nodes that power saving has stopped.
    wakes_nodes: bool = False

    @property
    def partition(self) -> str:
        return str(self.options["partition"])

    @property
    def seconds(self) -> int:
        """The time limit, which Slurm rounds up to minutes."""
        return -(-(clock_seconds(str(self.options["time"])) or 0) // 60) * 60

    @property
    def reservation(self) -> str:
        return str(self.options.get("reservation", ""))

    def inside(self, reservation: str) -> "Target":
        return replace(self, options=self.options | {"reservation": reservation})


@dataclass(frozen=True)
class Policy:
    name: str
    target: Target
    options: Options
    # A part of the message, or None if the job should be accepted.
    refused: str | None
    # Fields of `scontrol show job`.
    changed: Layer


def entries(value: object, where: str) -> list[object]:
    if not isinstance(value, list | None):
        raise InputError(f"{where}: expected a list, each entry starting with '- '")
    if len(value or ()) > MAX_ENTRIES:
        raise InputError(f"{where}: more than the limit of {MAX_ENTRIES}")
    return value or []


def read_targets(value: object) -> dict[str, Target]:
    targets: dict[str, Target] = {}
    for entry in entries(value, "site_targets"):
        fields = shapes.record(entry, ("name", "options", "sweep", *OWN_KEYS), "site_targets")
        name = _new_name(fields, targets, "site_targets")
        where = f"site_targets: {name}"
        if not fields.get("partition") or "," in str(fields["partition"]):
            raise InputError(f"{where}: give one partition")
        reserved = f"{RESERVED} {RESERVED_FOR_CHECKS} {' '.join(OWN_KEYS)}"
        options = _options({key: fields[key] for key in OWN_KEYS if key in fields}, "", where)
        options = (
            {"time": DEFAULT_TIME} | options | _options(fields.get("options"), reserved, where)
        )
        wakes_nodes = str(fields.get("sweep")).strip().lower() == "all"
        sweep = wakes_nodes or shapes.flag(fields.get("sweep", False), f"{where}: sweep")
        targets[name] = Target(name, options, sweep, wakes_nodes)
    return targets


def read_policies(value: object, targets: Mapping[str, Target]) -> dict[str, Policy]:
    policies: dict[str, Policy] = {}
    keys = ("accepted", "changed", "name", "omit", "options", "refused", "target")
    for entry in entries(value, "site_policies"):
        fields = shapes.record(entry, keys, "site_policies")
        name = _new_name(fields, policies, "site_policies")
        where = f"site_policies: {name}"
        if len(fields.keys() & {"accepted", "changed", "refused"}) != 1:
            raise InputError(f"{where}: give one of accepted, changed and refused")
        if not shapes.flag(fields.get("accepted", True), f"{where}: accepted"):
            raise InputError(f"{where}: for a refusal, give its message under refused")
        target = target_named(fields.get("target"), targets, where)
        options = target.options | _options(fields.get("options"), RESERVED, where)
        for key in shapes.texts(fields.get("omit"), f"{where}: omit"):
            if options.pop(key.lower(), None) is None:
                raise InputError(f"{where}: omit: {unknown('option', key, target.options)}")
        changed = read_layer(fields.get("changed"), f"{where}: changed")
        refused = (
            shapes.text(fields["refused"], f"{where}: refused") if "refused" in fields else None
        )
        if (refused is not None and not refused.strip()) or ("changed" in fields and not changed):
            raise InputError(f"{where}: an empty expectation would hold for anything")
        policies[name] = Policy(name, target, options, refused, changed)
    return policies


def target_named(value: object, targets: Mapping[str, Target], where: str) -> Target:
    if value is None and len(targets) == 1:
        return next(iter(targets.values()))
    if value is None or not targets:
        raise InputError(f"{where}: name one of site_targets")
    if str(value) not in targets:
        raise InputError(f"{where}: {unknown('target', str(value), targets)}")
    return targets[str(value)]


def _new_name(fields: Mapping[str, object], taken: Mapping[str, object], where: str) -> str:
    name = shapes.name(str(fields.get("name") or ""), f"{where}: name")
    if name in taken:
        raise InputError(f"{where}: {name} is given twice")
    return name


def _options(value: object, reserved: str, where: str) -> Options:
    options: Options = {}
    for typed, setting in shapes.mapping(value, where).items():
        key = typed.lower().removeprefix("--").replace("_", "-")
        if not re.fullmatch(r"[a-z][a-z-]+", key):
            raise InputError(f"{where}: {typed!r} is not the long name of an option of sbatch")
        if any(it.startswith(key) for it in reserved.split()):
            raise InputError(f"{where}: the option {typed} can't be set under options")
        if key == "time" and not (isinstance(setting, str) and clock_seconds(setting)):
            raise InputError(f'{where}: time must be a limit in quotes, such as "{DEFAULT_TIME}"')
        if isinstance(setting, dict | list | None):
            raise InputError(f"{where}: {typed} takes one value")
        if type(setting) is int and key in ("account", "qos", "deadline", "time-min"):
            raise InputError(f"{where}: YAML has read {typed} as the number {setting}: quote it")
        word = str(setting).lower()
        if (key == "export" and "=" in word) or (key not in OWN_KEYS and is_secret(key, word)):
            raise InputError(f"{where}: {typed} may hold a secret, and would be in the report")
        is_flag = word in ("true", "yes", "false", "no") and key not in OWN_KEYS
        options[key] = word in ("true", "yes") if is_flag else str(setting)
    return options
