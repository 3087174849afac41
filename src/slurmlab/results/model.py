"""result.json. docs/results.md describes the format."""

import json
from collections import Counter
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, get_args

from slurmlab.core.errors import InputError

Outcome = Literal["passed", "failed", "inconclusive", "skipped"]
# From the best to the worst.
GRAVITY: list[Outcome] = ["passed", "skipped", "inconclusive", "failed"]
FORMAT = 1
NOT_RUN = "the run ended before this check did"


@dataclass
class Check:
    id: str
    scenario: str
    outcome: Outcome
    reason: str = ""
    seconds: float = 0.0
    about: str = ""
    rerun: str = ""
    observed: dict[str, str | list[str]] = field(default_factory=dict)
    defects: list[str] = field(default_factory=list)
    evidence: str = ""
    evidence_files: list[str] = field(default_factory=list)
    timeline: list[dict[str, Any]] = field(default_factory=list)
    # Texts for the report, by their headings.
    details: dict[str, str] = field(default_factory=dict)
    # Of a client: how it was wrong, and its queries, seconds and jobs.
    faults: list[str] = field(default_factory=list)
    load: dict[str, float] = field(default_factory=dict)
    # The entries of the result's `asked` that this check gives an outcome for.
    covers: list[str] = field(default_factory=list)
    # The jobs whose script was seen to start.
    jobs_run: int = 0
    # Each kind of side effect that was looked for, such as "Lua errors", with the number found.
    side_effects: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.outcome not in get_args(Outcome):
            raise ValueError(f"no outcome is called {self.outcome!r}")


@dataclass
class Result:
    slurm: str = ""
    # The tag and the digest of the image.
    image: dict[str, str] = field(default_factory=dict)
    started: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    # Why the run did not get to its end, if it did not.
    stopped: str = ""
    expect: str = ""
    # A lab's is movable or real. It is empty for a site, and in results of earlier releases.
    clock: str = ""
    slurm_conf: dict[str, Any] = field(default_factory=dict)
    # The user's Ansible roles that were in force, as lab_roles named them.
    roles: list[str] = field(default_factory=list)
    # What was judged, if it was not a plain lab.
    client: dict[str, str] = field(default_factory=dict)
    site: dict[str, Any] = field(default_factory=dict)
    twin: dict[str, Any] = field(default_factory=dict)
    upgrade: dict[str, Any] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    # What the user named, each as "KIND NAME". Results of the first release did not record it.
    asked: list[str] | None = field(default_factory=list)
    # What the user should know beside the verdict, such as a setting that had no effect.
    notes: list[str] = field(default_factory=list)

    @property
    def load_on_slurm(self) -> dict[str, float]:
        """A client's rates of queries, over all the situations that it got right."""
        loads = [check.load for check in self.checks if check.load and check.outcome == "passed"]
        queries, seconds, jobs = (
            sum(it[key] for it in loads) for key in ("queries", "seconds", "jobs")
        )
        if not seconds or not jobs:
            return {}
        return {
            "queries_per_minute": round(60 * queries / seconds, 1),
            "queries_per_job": round(queries / jobs, 1),
        }

    @property
    def counts(self) -> Counter[str]:
        return Counter(check.outcome for check in self.checks)

    @property
    def defects(self) -> list[str]:
        return list(dict.fromkeys(defect for check in self.checks for defect in check.defects))

    @property
    def judged(self) -> list[Check]:
        return [check for check in self.checks if check.outcome in ("passed", "failed")]

    @property
    def judged_entries(self) -> set[str]:
        """The entries of `asked` for which some check passed or failed."""
        return {entry for check in self.judged for entry in check.covers}

    @property
    def jobs_run(self) -> int:
        return sum(check.jobs_run for check in self.judged)

    @property
    def side_effects(self) -> Counter[str]:
        found: Counter[str] = Counter()
        for check in self.checks:
            found.update(check.side_effects)
        return found

    @property
    def unproven(self) -> list[str]:
        """What this run would have to show for a pass, and can't. It holds for every kind."""
        missing = [] if self.judged else ["Nothing was checked."]
        if self.asked is None or self.stopped or missing:
            return missing
        if not self.asked:
            missing.append("The run did not record what it was asked to check.")
        covered = {entry for check in self.checks for entry in check.covers}
        missing += [f"The {it} gave no outcome." for it in self.asked if it not in covered]
        if (self.twin or self.client) and not self.jobs_run:
            missing.append(f"No job ran, so the {'twin' if self.twin else 'client'} is untested.")
        # `success` comes with every choice of situations. A known failure was met, and has faults.
        chosen = [it for it in self.checks if self.client and it.id != "success"]
        if chosen and all(it.outcome == "skipped" and not it.faults for it in chosen):
            missing.append("The client met none of the situations beyond `success`.")
        # A user's own checks are skipped unless they are written for a site, or for an upgrade.
        judged = self.judged_entries
        stages = (it for it in self.asked if it.startswith("stage ") and it not in judged)
        if unreached := [it.removeprefix("stage ") for it in stages]:
            missing.append(f"These stages were not reached: {', '.join(unreached)}.")
        paths = (it for it in self.asked if (self.site or self.upgrade) and it.startswith("path "))
        missing += [f"Every check of the {it} was skipped." for it in paths if it not in judged]
        found = (kind for kind, count in self.side_effects.items() if count)
        missing += [f"There were {kind} beside what the checks assert." for kind in found]
        return missing

    @property
    def verdict(self) -> Outcome:
        if self.counts["failed"]:
            return "failed"
        if self.counts["inconclusive"] or self.stopped or self.unproven:
            return "inconclusive"
        return "passed"

    def to_json(self) -> str:
        head = {"format": FORMAT, "verdict": self.verdict, "unproven": self.unproven}
        document = {**head, **asdict(self)}
        if self.client:
            document["load"] = self.load_on_slurm
        return json.dumps(document, indent=1) + "\n"

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> "Result":
        checks = [Check(**_known(Check, check)) for check in document["checks"]]
        return cls(**_known(cls, {"asked": None} | document | {"checks": checks}))

    @classmethod
    def load(cls, folder: Path) -> "Result":
        path = folder / "result.json"
        try:
            document = json.loads(path.read_text(encoding="utf-8-sig"))
            if document["format"] > FORMAT:
                raise InputError(f"{path}: format {document['format']} needs a newer slurmlab")
            return cls.from_document(document)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"{path}: not a result of slurmlab: {error!r}") from None


def _known(kind: type, document: dict[str, Any]) -> dict[str, Any]:
    names = {it.name for it in fields(kind)}
    return {key: value for key, value in document.items() if key in names}
