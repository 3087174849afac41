"""Finds what a user would lose by a switch, and saves it on this host."""

import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from slurmlab.core.paths import project_cache
from slurmlab.lab import daemons, fingerprint, first_job
from slurmlab.lab.cluster import Lab, Manifest
from slurmlab.scenarios.hosts import CONTROLLER, DATABASE, LOGIN
from slurmlab.scenarios.spec import CONFIG_DIR

MAX_NAMED = 20
ALL_RECORDS = "sacct --allusers --duplicates --parsable2 --starttime=1970-01-02"
# A lab without accounting has no records.
JOBS_SO_FAR = f"""
squeue --all --states=all --noheader --format='%A|%Z|%j'
{ALL_RECORDS} --allocations --noheader --format=JobIDRaw,WorkDir,JobName 2>/dev/null || true
"""
CHECKS_FOLDERS = "/lab/check-"
QUERIES = fingerprint.REPORTS | {
    "nodes": "scontrol --all show node",
    "jobs": "scontrol --all --details show job",
    "accounting": f"{ALL_RECORDS} --format=ALL",
}


@dataclass(frozen=True)
class Work:
    """What a user has in a lab. A job is given by its id, name and owner."""

    changes: list[str] = field(default_factory=list)
    running: list[str] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)
    records: int = 0
    # With a daemon down, nobody can tell what the lab holds.
    is_unknown: bool = False

    def __bool__(self) -> bool:
        return any((self.changes, self.running, self.waiting, self.records, self.is_unknown))


def find_work(lab: Lab, manifest: Manifest) -> Work:
    if daemons.dead_services(lab, [], expected_down=[LOGIN]):
        return Work(is_unknown=True)
    ctl = lab.shell(CONTROLLER)
    queue = ctl.run_short("squeue --all --noheader --sort=i --format='%T %i (%j, of %u)'")
    if not queue.ok:
        return Work(is_unknown=True)
    jobs = [line.partition(" ") for line in queue.stdout.splitlines()]
    records = {
        line.partition("|")[0]
        for line in ctl.must(JOBS_SO_FAR).splitlines()
        if f"|{CHECKS_FOLDERS}" not in line and not line.endswith(f"|{first_job.NAME}")
    }
    out_of_service = ctl.must("sinfo --all --list-reasons --noheader --format=%N").split()
    return Work(
        changes=[
            *fingerprint.changed_parts(lab, manifest),
            *(f"the state of {it}" for it in out_of_service),
        ],
        running=[job for state, _, job in jobs if state != "PENDING"],
        waiting=[job for state, _, job in jobs if state == "PENDING"],
        records=len(records),
    )


def save(lab: Lab, manifest: Manifest, work: Work) -> str:
    """Copy it all into a new folder that only this user can read. Return what to tell them."""
    parent = project_cache() / "saved"
    parent.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=parent, prefix=time.strftime(f"{lab.name}-%Y%m%d-%H%M%S-")))
    lab.copy_out(CONFIG_DIR, folder / "config")
    lab.copy_out("/var/lib/slurm/slurmctld", folder / "state")
    ctl, db = lab.shell(CONTROLLER), lab.shell(DATABASE)
    daemons.start_database(db)
    texts = {
        "slurmdbd.conf": db.run(fingerprint.DATABASE_SETTINGS).stdout,
        "accounting.sql": db.must(["mariadb-dump", manifest.database], timeout=600),
    }
    if not work.is_unknown:
        texts |= {f"{name}.txt": ctl.run(query).output for name, query in QUERIES.items()}
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    return f"Saved from the lab {lab.name}, in {folder}: {_describe(work)}."


def _describe(work: Work) -> str:
    if work.is_unknown:
        return (
            "its files, its controller's state and its accounting. "
            "Slurm does not answer, so the jobs that the switch ends can't be named"
        )
    parts = [f"your changes to {listed(work.changes)}"] if work.changes else []
    if work.running or work.waiting:
        parts.append("the jobs in its queue")
    if work.records:
        parts.append(f"the records of {work.records} job{'s' * (work.records > 1)}")
    return "; ".join(parts)


def ended(lab: Lab, kind: str, jobs: list[str]) -> str:
    return f"Ended these {kind} jobs of the lab {lab.name}: {listed(jobs)}."


def listed(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return ", ".join(names[:MAX_NAMED]) + more
