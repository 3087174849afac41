"""The few lines that end a run."""

import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from slurmlab.results.model import GRAVITY, Check, Result

MAX_LINES_OF_A_REASON = 34


def verdict_line(result: Result) -> str:
    counts = result.counts
    outcomes = ("passed", "failed", "inconclusive", "skipped")
    subject = f" for {result.client['name']}" if result.client else ""
    subject += f" for {result.site['name']}" if result.site else ""
    subject += f" for {twin_title(result.twin)}" if result.twin else ""
    if result.upgrade:
        subject += f" from Slurm {' to '.join(result.upgrade['versions'])}"
    elif result.slurm:
        subject += f" on Slurm {result.slurm}"
    subject += f", judged as {result.expect}" if result.expect else ""
    subject += f", with your {', '.join(result.slurm_conf)}" if result.slurm_conf else ""
    subject += f", with the roles {', '.join(result.roles)}" if result.roles else ""
    line = f"{result.verdict}{subject}: " + ", ".join(f"{counts[it]} {it}" for it in outcomes)
    return f"{line}. {result.site['headline']}" if result.site else line


def twin_title(twin: Mapping[str, Any]) -> str:
    return f"a twin of {twin['of']}" if twin.get("of") else "a twin"


def proof_line(result: Result) -> str:
    """Say in numbers what the verdict rests on."""
    judged = result.judged_entries
    by_kind: dict[str, list[bool]] = {}
    for entry in result.asked or ():
        by_kind.setdefault(entry.partition(" ")[0], []).append(entry in judged)
    parts = [f"{sum(it)} of {len(it)} {plural(kind)}" for kind, it in by_kind.items()]
    parts.append(f"jobs run: {result.jobs_run}")
    parts += [f"{kind}: {count}" for kind, count in result.side_effects.items()]
    return f"Checked: {'; '.join(parts)}." if result.asked else ""


def plural(kind: str) -> str:
    return {"path": "paths of checks", "policy": "policies"}.get(kind, f"{kind}s")


def change_lines(twin: Mapping[str, Any]) -> list[str]:
    groups: dict[tuple[str, str], dict[str, None]] = {}
    for change in twin["changes"]:
        groups.setdefault((change["how"], change["reason"]), {})[change["what"]] = None
    return [f"  {how}: {', '.join(what)} ({reason})" for (how, reason), what in groups.items()]


def finding_lines(twin: Mapping[str, Any]) -> list[str]:
    return [
        f"Slurm {it['how']} {it['what']} ({it['where']}):\n{textwrap.indent(it['words'], '  ')}"
        for it in twin.get("findings", ())
    ]


def upgrade_lines(upgrade: Mapping[str, Any]) -> list[str]:
    longest: dict[str, float] = {}
    for it in upgrade.get("outages", ()):
        longest[it["daemon"]] = max(longest.get(it["daemon"], 0), it["seconds"])
    outages = ", ".join(f"{daemon} {seconds:g} s" for daemon, seconds in longest.items())
    missing = ", ".join(upgrade.get("missing", ()))
    return [
        *finding_lines(upgrade),
        *([f"Not rehearsed, for reasons that the report gives: {missing}."] if missing else []),
        *(f"Going back: {it}" for it in upgrade.get("losses", ())),
        *([f"In the lab, each daemon was down for at most: {outages}."] if outages else []),
        *(
            f"Slurm {it['version']} converted the site's {it['before']['jobs']:,} jobs in "
            f"{it['seconds']:g} s."
            for it in upgrade.get("conversions", ())
            if not it["refusal"]
        ),
    ]


def next_step(result: Result) -> list[str]:
    if result.verdict == "passed":
        return []
    worst = max(result.checks, key=lambda it: GRAVITY.index(it.outcome), default=None)
    if worst and worst.outcome == result.verdict and not result.stopped:
        alone = [f"To run {worst.id.partition('::')[2] or worst.id} alone:", f"  {worst.rerun}"]
        read = "Next: read the timeline and the evidence in the report."
        return [read, *alone] if worst.rerun else [read]
    return ["Next: mend what is named above, and run it again."]


def summarise(result: Result, folder: Path) -> str:
    lines = finding_lines(result.twin)
    groups: dict[tuple[str, str], list[Check]] = {}
    # The worst come last, where a terminal still shows them.
    for check in sorted(result.checks, key=lambda it: GRAVITY.index(it.outcome)):
        if check.outcome != "passed":
            groups.setdefault((check.outcome, check.reason), []).append(check)
    for (outcome, reason), (first, *others) in groups.items():
        more = f" and {len(others)} more" if others else ""
        lines.append(f"{outcome.upper()} {first.id}{more}")
        lines += textwrap.indent(reason, "  ").splitlines()[:MAX_LINES_OF_A_REASON]
        if first.evidence:
            lines.append(f"  evidence: {folder / first.evidence}/")
    lines += [f"Passed by asserting a known defect of Slurm: {defect}" for defect in result.defects]
    if load := result.load_on_slurm:
        per_minute, per_job = load.values()
        lines.append(f"Load on Slurm: {per_minute:g} queries a minute, {per_job:g} for each job.")
    lines += upgrade_lines(result.upgrade)
    lines += [*result.twin.get("unknown_limits", ()), *result.notes]
    lines += [f"The run stopped early: {result.stopped}"] if result.stopped else result.unproven
    lines += [
        *filter(None, [proof_line(result)]),
        f"Verdict: {verdict_line(result)}",
        *next_step(result),
        f"Results: {folder / 'report.html'} (beside it: result.json, junit.xml)",
    ]
    return "\n".join(lines)
