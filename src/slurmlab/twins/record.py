"""twin.json: how a twin differs from its site, and what follows for its checks."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from slurmlab.core.errors import InputError
from slurmlab.core.sentences import joined
from slurmlab.core.textfiles import read_text
from slurmlab.scenarios.scenario import TWIN_RECORD, Scenario, read_scenario
from slurmlab.slurm.settings import Layer

RECORD_FILE = TWIN_RECORD
FORMAT = 1
NOT_REHEARSED = (
    "converting the accounting database and the saved state, which upgrade.yml rehearses",
    "daemons and commands of different versions at once",
    "what cgroups, and all else that the list of changes drops or replaces, do to jobs",
    "whether the value of an option, such as bf_window=60, suits the site",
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
# The one gap that keeps jobs out of a partition. The others only rule out its policies.
OUT_OF_SERVICE = "at the site, none of its nodes is in service"


def created_empty(kind: Literal["account", "QOS"], name: object) -> tuple[str, str]:
    return f"the {kind} {name}", "created empty"


@dataclass(frozen=True)
class Finding:
    what: str
    where: str
    # refuses, warns of, or ignores.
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
    # What the report says was unknown, in whole sentences.
    unknown: list[str] = field(default_factory=list)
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

    def lacks(self, sentence: str, *topics: str) -> None:
        """Note what is unknown, and the topics whose checks depend on it."""
        if sentence not in self.unknown:
            self.unknown.append(sentence)
        for topic in topics:
            self.gaps.setdefault(topic, sentence)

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
    # lab_slurm_conf, which changes what the checks should expect.
    overlay: Layer = field(default_factory=dict)

    def for_a_result(self) -> dict[str, Any]:
        record = asdict(self.record)
        shown = {key: record[key] for key in ("changes", "findings")}
        # A record that was stored before it had `unknown` still has its gaps.
        gaps = [f"{at}: {it}." for at, it in self.record.gaps.items() if it != OUT_OF_SERVICE]
        return {
            "of": str(self.scenario.slurm_conf.get("ClusterName") or "a site with no ClusterName"),
            "unknown_limits": self.record.unknown or gaps,
            "not_rehearsed": list(NOT_REHEARSED),
            **shown,
        }


def listed(names: Iterable[str], most: int = 12) -> str:
    """Join names for a sentence, and count those past `most`."""
    shown = list(dict.fromkeys(names))
    if len(shown) > most:
        shown[most:] = [f"{len(shown) - most} more"]
    return joined(shown)


def partition_topic(name: str) -> str:
    return f"partition {name}"


def twins_among(folders: Iterable[Path], overlay: Layer | None = None) -> list[Twin]:
    return [
        Twin(read_scenario(it), Record.load(it), overlay or {})
        for it in folders
        if (it / RECORD_FILE).exists()
    ]
