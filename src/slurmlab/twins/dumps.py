"""Reads what `sacctmgr dump` and `sacctmgr --parsable2 show qos` wrote."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from slurmlab.core import shapes
from slurmlab.core.errors import InputError
from slurmlab.slurm.conffile import read_site_text
from slurmlab.slurm.values import clock_seconds

Options = dict[str, str]

ENTRY = re.compile(r"(?i)(cluster|parent|account|user|qos)\s*-\s*['\"]?([^:'\"]+)['\"]?(.*)")
# A colon also stands in times, and in gres/gpu:a100=2.
OPTION = re.compile(r""":([A-Za-z]+)=(?:'([^']*)'|"([^"]*)"|((?:[^:]|:(?![A-Z][A-Za-z]+=))*))""")
# All others describe people, or give them powers.
POLICY = re.compile(
    r"(?i)(Grp|Max|Min)\w+|(Fair)?share|(Default)?QOS|Priority|Partition|DefaultAccount"
)
QOS_POLICY = re.compile(
    r"(?i)(Grp|Max|Min|Preempt)\w*|Priority|GraceTime|Flags|Usage(Threshold|Factor)|LimitFactor"
)
QOS_OPTION_NAMES = {
    "gracetime": "GraceTime",
    "grpsubmit": "GrpSubmitJobs",
    "maxsubmit": "MaxSubmitJobs",
    "maxsubmitpa": "MaxSubmitJobsPerAccount",
    "maxsubmitpu": "MaxSubmitJobsPerUser",
    "name": "Name",
    "usagethres": "UsageThreshold",
}


@dataclass
class Dump:
    # Parents come before their children.
    accounts: dict[str, Options] = field(default_factory=dict)
    # Each association, with its Account.
    users: dict[str, list[Options]] = field(default_factory=dict)


def read_dump(path: Path) -> Dump:
    dump, parent = Dump(), "root"
    for number, line in enumerate(map(str.strip, read_site_text(path).split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        if not (match := ENTRY.fullmatch(line)):
            raise InputError(f"{path}, line {number}: not a line of `sacctmgr dump`")
        kind, name = match[1].lower(), match[2].strip().lower()
        pairs = ((key, "".join(values).strip()) for key, *values in OPTION.findall(match[3]))
        options = {key: value for key, value in pairs if value and POLICY.fullmatch(key)}
        if kind == "cluster":
            dump.accounts["root"] = options
        elif kind == "parent" and name not in dump.accounts and name != "root":
            raise InputError(f"{path}, line {number}: the parent {name} has no Account line above")
        elif kind == "parent":
            parent = name
        elif kind == "account":
            dump.accounts[name] = {"Parent": parent, **options}
        elif kind == "user":
            dump.users.setdefault(name, []).append({"Account": parent, **options})
    if not dump.accounts:
        raise InputError(f"{path}: it holds no Cluster or Account line of `sacctmgr dump`")
    return dump


def read_qos(path: Path) -> dict[str, Options]:
    rows = [
        (number, [cell.strip() for cell in line.split("|")])
        for number, line in enumerate(read_site_text(path).split("\n"), 1)
        if line.strip("| \t") and not line.lstrip().startswith("#")
    ]
    heading = rows[0][1] if rows else []
    if "name" not in map(str.lower, heading) or not all(it.isalnum() for it in heading if it):
        raise InputError(
            f"{path}: expected what `sacctmgr --parsable2 show qos` prints, with its heading"
        )
    found = {}
    for number, cells in rows[1:]:
        where = f"{path}, line {number}"
        if len(cells) != len(heading):
            raise InputError(f"{where}: {len(cells)} columns, for {len(heading)} in the heading")
        row = {
            QOS_OPTION_NAMES.get(key.lower(), key): it
            for key, it in zip(heading, cells, strict=True)
        }
        if ":" in row.get("GraceTime", ""):
            row["GraceTime"] = str(clock_seconds(row["GraceTime"]) or "")
        found[shapes.name(row["Name"].lower(), where)] = {
            key: value
            for key, value in row.items()
            if QOS_POLICY.fullmatch(key) and value.lower() not in ("", "cluster", "00:00:00")
        }
    return found
