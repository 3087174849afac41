"""Finds what differs between runs, and says it in words."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

from slurmlab.core.sentences import joined
from slurmlab.results.model import Check, Result

Value = str | list[str]
NOT_SEEN = "not seen"
# What to look at when a fact differs, by a word in the fact's name. The first match holds.
ADVICE = {
    "setting": "Make sure that this change of configuration was meant.",
    "nodes": "Make sure that each of these nodes is as it should be.",
    "version": "Make sure that this change of version was meant.",
    "value": "Make sure that this change was meant.",
    "--json": "Tools that read this JSON must handle each form.",
    "fields": "Scripts that parse this output must not rely on the fields that come and go.",
    "columns": "Scripts that parse this output should name their columns with --format.",
    "exit code": "Scripts and reports that test the exit code must accept each value.",
    "accounting": "Reports built on sacct will count such jobs differently.",
    "reason": "Alerts and tools that match on this reason need each spelling.",
    "message": "Anything that searches output or logs for this text needs each spelling.",
    "restarts": "Jobs that count their restarts will see another number.",
    "": "Tools that act on such a job's state must handle each case.",
}


@dataclass(frozen=True)
class Difference:
    check: str
    scenario: str
    about: str
    fact: str
    values: dict[str, Value]
    sentence: str
    advice: str


@dataclass(frozen=True)
class Comparison:
    differences: list[Difference]
    # What could not be compared, and why. With any, "no differences" would claim too much.
    gaps: list[str]
    compared: int

    def text(self) -> str:
        lines = []
        last_check = ""
        for difference in self.differences:
            if difference.check != last_check:
                last_check = difference.check
                lines += [difference.check, *([f"  {difference.about}"] * bool(difference.about))]
            lines += [f"  - {difference.sentence}", f"    {difference.advice}"]
        lines += [f"Not compared: {gap}" for gap in self.gaps]
        lines.append(f"{len(self.differences)} differences in {self.compared} checks compared.")
        return "\n".join(lines)


def checks_by_id(results: Mapping[str, Result]) -> dict[str, dict[str, Check]]:
    table: dict[str, dict[str, Check]] = {}
    for label, result in results.items():
        for check in result.checks:
            table.setdefault(check.id, {})[label] = check
    return table


def compare(results: Mapping[str, Result]) -> Comparison:
    """Compare results. Each is given by the label that the sentences use for it."""
    differences: list[Difference] = []
    gaps = [
        f"{label} stopped early: {result.stopped.splitlines()[0]}"
        for label, result in results.items()
        if result.stopped
    ]
    gaps += [f"{at}: {why}" for at, it in results.items() if it.judged for why in it.unproven]
    ran = [label for label, result in results.items() if result.checks]
    compared = 0
    for check_id, checks in checks_by_id(results).items():
        known = {label: it for label, it in checks.items() if it.outcome != "inconclusive"}
        if lacking := [label for label in ran if label not in known]:
            gaps.append(f"{check_id} was inconclusive or not run on {joined(lacking)}")
        if len(known) > 1:
            compared += any(check.outcome != "skipped" for check in known.values())
            differences += _differences(known)
    if not compared and len(results) > 1:
        gaps.append("the runs have no check in common that was carried out")
    return Comparison(differences, gaps, compared)


def _differences(checks: dict[str, Check]) -> Iterable[Difference]:
    first = next(iter(checks.values()))
    observers = {label: it.observed for label, it in checks.items() if it.outcome != "skipped"}
    facts: dict[str, dict[str, Value]] = {"outcome": {at: it.outcome for at, it in checks.items()}}
    for fact in dict.fromkeys(fact for observed in observers.values() for fact in observed):
        facts[fact] = {label: it.get(fact, NOT_SEEN) for label, it in observers.items()}
    absences = set()
    for fact, values in facts.items():
        if len(set(map(repr, values.values()))) == 1:
            continue
        lacking = tuple(label for label, value in values.items() if value == NOT_SEEN)
        if lacking and len(set(map(repr, values.values()))) == 2:
            # That a whole job is absent from a run is said once, not for each of its facts.
            job = fact.partition(": ")[0]
            is_absent = not any(it.startswith(f"{job}: ") for it in observers[lacking[0]])
            absence = (job, lacking)
            if is_absent and absence in absences:
                continue
            absences.add(absence)
        advice = next(text for word, text in ADVICE.items() if word in fact)
        if fact == "outcome":
            reasons = (it.reason.partition("\n")[0] for it in checks.values() if it.reason)
            advice = " ".join(f"{reason}." for reason in dict.fromkeys(reasons))
        sentence = f"{fact}: {_sentence(values)}."
        yield Difference(first.id, first.scenario, _topic(first), fact, values, sentence, advice)


def _topic(check: Check) -> str:
    """Return what a check is about.

    A docstring often leans on its check's name, so both are given.
    """
    name = check.id.partition("::")[2].removeprefix("test_").replace("_", " ")
    return f"{name[:1].upper()}{name[1:]}. {check.about}".strip(". ")


def _sentence(values: dict[str, Value]) -> str:
    lists = {label: value for label, value in values.items() if isinstance(value, list)}
    groups: dict[str, list[str]] = {}
    for label, value in values.items():
        if label not in lists:
            groups.setdefault(str(value), []).append(label)
    parts = [f"{value} on {joined(labels)}" for value, labels in groups.items()]
    labels = list(lists)
    for before, after in pairwise(labels):
        changes = [
            f"{verb} {', '.join(items)}"
            for verb, items in (
                ("adds", sorted(set(lists[after]) - set(lists[before]))),
                ("drops", sorted(set(lists[before]) - set(lists[after]))),
            )
            if items
        ]
        if changes:
            parts.append(f"from {before}, {after} {' and '.join(changes)}")
    if lists and len(parts) == len(groups):
        parts.append(f"present on {joined(labels)}")
    return "; ".join(parts)
