"""twin.json: how a twin differs from its site, and what follows for its checks."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from slurmlab.errors import InputError
from slurmlab.inputs.textfiles import read_text
from slurmlab.scenarios.scenario import Scenario, read_scenario

RECORD_FILE = "twin.json"
FORMAT = 1
NOT_REHEARSED = (
    "converting the accounting database and the saved state",
    "daemons and commands of different versions at once",
    "cgroups, and all else that the list of changes drops or replaces",
    "options that Slurm ignores without a word",
)


@dataclass(frozen=True)
class Change:
    what: str
    where: str
    # Such as dropped, replaced, stubbed or withheld.
    how: str
    reason: str


# The `what` and `how` of changes that rule checks out. Stored twins are read by these words.
FEWER_FEATURES = ("Features and Weight", "thinned")
FEWER_ACCOUNTS = ("accounts", "shrunk")


def created_empty(kind: Literal["account", "QOS"], name: object) -> tuple[str, str]:
    return f"the {kind} {name}", "created empty"


@dataclass(frozen=True)
class Finding:
    what: str
    where: str
    # refuses, or warns of.
    how: str
    words: str


@dataclass
class Record:
    changes: list[Change] = field(default_factory=list)
    # Of the Slurm that the twin was made for.
    slurm: str = ""
    findings: list[Finding] = field(default_factory=list)
    # Why checks can't be trusted, by topic: submission, accounts, qos, preemption, or a partition.
    gaps: dict[str, str] = field(default_factory=dict)
    # sbatch's options for a plain job, by partition.
    jobs: dict[str, dict[str, Any]] = field(default_factory=dict)
    # site_targets and site_policies.
    inventory: dict[str, Any] = field(default_factory=dict)
    # Digests: of what it was made from, and of the folder as it was written.
    made_from: str = ""
    written: str = ""

    def note(self, what: str, where: str, how: str, reason: str) -> None:
        self.changes.append(Change(what, where, how, reason))

    def note_loss(self, loss: tuple[str, str], reason: str) -> None:
        what, how = loss
        self.note(what, "", how, reason)

    def has_loss(self, loss: tuple[str, str]) -> bool:
        return any((it.what, it.how) == loss for it in self.changes)

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, indent=1) + "\n"

    @classmethod
    def load(cls, folder: Path) -> "Record":
        path = folder / RECORD_FILE
        try:
            fields = json.loads(read_text(path))
            if fields.pop("format") > FORMAT:
                raise InputError(f"{path}: it needs a newer slurmlab")
            fields["changes"] = [Change(**it) for it in fields["changes"]]
            fields["findings"] = [Finding(**it) for it in fields["findings"]]
            return cls(**fields)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"{path}: not a twin's record: {error!r}") from None


@dataclass(frozen=True)
class Twin:
    scenario: Scenario
    record: Record

    def for_a_result(self) -> dict[str, Any]:
        record = asdict(self.record)
        shown = {key: record[key] for key in ("changes", "findings")}
        return {"not_rehearsed": list(NOT_REHEARSED), **shown}


def partition_topic(name: str) -> str:
    return f"partition {name}"


def twins_among(folders: Iterable[Path]) -> list[Twin]:
    return [
        Twin(read_scenario(it), Record.load(it)) for it in folders if (it / RECORD_FILE).exists()
    ]
