"""Several runs side by side: matrix.json, and the lines that end a matrix run."""

import json
import re
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from slurmlab.results.compare import Comparison, checks_by_id, compare
from slurmlab.results.model import FORMAT, Outcome, Result
from slurmlab.results.summary import finding_lines, verdict_line


@dataclass(frozen=True)
class News:
    """What goes wrong for a twin on one version, and did not on the version before."""

    version: str
    since: str
    findings: list[dict[str, str]]
    # Sentences about options that have lost their effect.
    notes: list[str]
    # The ids of the checks that fail only now.
    failed: list[str]

    def lines(self) -> list[str]:
        found = finding_lines({"findings": self.findings})
        found += [*self.notes, *(f"{it} now fails." for it in self.failed)]
        heading = f"New in {self.version}, since {self.since}:"
        indented = [f"  {line}" for it in found for line in it.splitlines()]
        return [heading, *indented] if found else [f"{heading} nothing."]


@dataclass
class Matrix:
    # By the name of each run's folder.
    results: dict[str, Result]

    @property
    def verdict(self) -> Outcome:
        verdicts = {it.verdict for it in self.results.values() if not _does_not_apply(it)}
        if "failed" in verdicts:
            return "failed"
        return "passed" if verdicts == {"passed"} else "inconclusive"

    @property
    def twin(self) -> dict[str, Any]:
        """The twin's record from any of the versions, if the runs were of a twin."""
        return next((it.twin for it in self.results.values() if it.twin), {})

    @property
    def unknown_limits(self) -> list[str]:
        of_all = (it for run in self.results.values() for it in run.twin.get("unknown_limits", ()))
        return list(dict.fromkeys(of_all))

    @cached_property
    def news(self) -> list[News]:
        """What is new in each version, the latest first.

        A version that stopped before its twin was made is left out.
        """
        made = [label for label, it in self.results.items() if it.twin]
        made.sort(key=lambda it: [int(n) for n in re.findall(r"\d+", self.results[it].slurm)])
        return [self._news(*pair) for pair in pairwise(made)][::-1]

    def _news(self, before: str, after: str) -> News:
        old, new = self.results[before], self.results[after]
        known = {(it["where"], it["what"], it["how"]) for it in old.twin["findings"]}
        failed_before = {it.id for it in old.checks if it.outcome == "failed"}
        return News(
            after,
            before,
            [
                it
                for it in new.twin["findings"]
                if (it["where"], it["what"], it["how"]) not in known
            ],
            [it for it in new.notes if _gist(it) not in map(_gist, old.notes)],
            [it.id for it in new.checks if it.outcome == "failed" and it.id not in failed_before],
        )

    @cached_property
    def comparison(self) -> Comparison:
        return compare(self.results)

    def to_json(self) -> str:
        document: dict[str, Any] = {
            "format": FORMAT,
            "verdict": self.verdict,
            **({"new": [asdict(it) for it in self.news]} if self.twin else {}),
            "versions": {
                label: {"slurm": it.slurm, "verdict": it.verdict, "stopped": it.stopped}
                for label, it in self.results.items()
            },
            "checks": [
                {"id": check_id, "outcomes": {label: it.outcome for label, it in checks.items()}}
                for check_id, checks in checks_by_id(self.results).items()
            ],
            "differences": [asdict(difference) for difference in self.comparison.differences],
            "not_compared": self.comparison.gaps,
        }
        if self.twin:
            document["twin_of"] = self.twin.get("of", "")
            document["unknown_limits"] = self.unknown_limits
            document["not_rehearsed"] = self.twin["not_rehearsed"]
            document["findings"] = {at: it.twin.get("findings") for at, it in self.results.items()}
        return json.dumps(document, indent=1) + "\n"

    def summary(self) -> str:
        lines = [f"{label}: {verdict_line(result)}" for label, result in self.results.items()]
        if self.twin:
            lines[:0] = [line for it in self.news for line in it.lines()]
            lines += self.unknown_limits
            lines.append(f"Not rehearsed: {'; '.join(self.twin['not_rehearsed'])}.")
        lines.append(f"{len(self.comparison.differences)} behaviours differ.")
        return "\n".join([*lines, f"Verdict: {self.verdict}"])


def _gist(note: str) -> str:
    """Return a note without its run's twin and release, which differ in every run."""
    return re.sub(r"^Scenario \S+|on Slurm [0-9.]+", "", note)


def _does_not_apply(result: Result) -> bool:
    """Return whether the client can't be installed on this version's Python."""
    return bool(result.client) and not result.stopped and set(result.counts) == {"skipped"}
