"""Several runs side by side: matrix.json, and the lines that end a matrix run."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from slurmlab.results.compare import Comparison, checks_by_id, compare
from slurmlab.results.model import FORMAT, Outcome, Result
from slurmlab.results.summary import verdict_line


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
        """Any version's, if the runs were of a twin."""
        return next((it.twin for it in self.results.values() if it.twin), {})

    @cached_property
    def comparison(self) -> Comparison:
        return compare(self.results)

    def to_json(self) -> str:
        document: dict[str, Any] = {
            "format": FORMAT,
            "verdict": self.verdict,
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
            document["not_rehearsed"] = self.twin["not_rehearsed"]
            document["findings"] = {at: it.twin.get("findings") for at, it in self.results.items()}
        return json.dumps(document, indent=1) + "\n"

    def summary(self) -> str:
        lines = [f"{label}: {verdict_line(result)}" for label, result in self.results.items()]
        if self.twin:
            lines.insert(0, f"Not rehearsed: {'; '.join(self.twin['not_rehearsed'])}.")
        lines.append(f"{len(self.comparison.differences)} behaviours differ.")
        return "\n".join([*lines, f"Verdict: {self.verdict}"])


def _does_not_apply(result: Result) -> bool:
    """A client can't be installed on this version's Python. The other versions decide."""
    return bool(result.client) and not result.stopped and set(result.counts) == {"skipped"}
