"""What a check observed, in a form that is the same on every run of one Slurm.

Ids, times and the choice of node are taken out. States count only if the check waited for
them, since a poll catches the others by chance.
"""

import re
from collections import Counter
from collections.abc import Iterable

from slurmlab.jobs.watch import Watch
from slurmlab.slurm.records import JobRecord

Observed = dict[str, str | list[str]]
# Whether an ended job still shows one of these depends on when the scheduler last saw it.
PASSING_REASONS = {"BeginTime", "JobArrayTaskLimit", "Priority", "Prolog", "Resources"}
KILL_MESSAGE = re.compile(r"\*\*\* (?:JOB|STEP) .*\*\*\*")


def normalise(text: str, job_ids: Iterable[int] = ()) -> str:
    text = re.sub(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?|\b\d{10}\b", "TIME", text)
    text = re.sub(r"\bn(\d+\b|\[[\d,-]+\])", "NODE", text)
    # Only where a number stands for a job: an exit code may happen to equal an id.
    ids = "|".join(map(str, job_ids)) or "$^"
    return re.sub(rf"(?i)(\b(?:job|jobid|step)[ =])(?:{ids})\b", r"\1ID", text).strip()


def observed_jobs(watch: Watch, outputs: dict[int, str]) -> Observed:
    observed: Observed = {}
    for job_id, label in watch.labels.items():
        records = [watch.first_ends.get(it.id, it) for it in watch.records.get(job_id, [])]
        facts: Observed = {
            "final state": _tally(map(_final_state, records)),
            "states waited for": " > ".join(watch.milestones[job_id]),
            "reason": _tally(_reason(it) for it in records if it.is_final or it.is_held),
            "exit code": _tally(it.exit_code for it in records if it.is_final),
            "restarts": _tally(str(it.restarts) for it in records if it.is_final or it.is_held),
            "accounting": watch.accounted.get(job_id, ""),
            "kill message": sorted(
                {normalise(it, [job_id]) for it in KILL_MESSAGE.findall(outputs.get(job_id, ""))}
            )
            if not any(record.array_id for record in records)
            else "",
        }
        observed |= {f"{label}: {name}": value for name, value in facts.items() if value}
    return observed


def _reason(record: JobRecord) -> str:
    return "None" if record.reason in PASSING_REASONS else record.reason


def _final_state(record: JobRecord) -> str:
    if record.is_final:
        return record.state
    return f"{record.state}, held" if record.is_held else "not ended"


def _tally(values: Iterable[str]) -> str:
    counts = Counter(values)
    if counts.total() == 1:
        return next(iter(counts))
    return ", ".join(f"{value} x{count}" for value, count in sorted(counts.items()))
