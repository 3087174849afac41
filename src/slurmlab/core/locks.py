"""Locks that belong to a whole run, and so to every process that the run starts.

Ansible runs each task in a new process, so a file lock would not last. A lock is instead a
record of the run's main process, and it lapses when that process is gone.
"""

import contextlib
import fcntl
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

import filelock
import psutil

from slurmlab.core.clock import Deadline
from slurmlab.core.errors import Refused
from slurmlab.core.paths import user_cache

STRAGGLER_SECONDS = 120


def acquire(subject: str, pid: int) -> bool:
    """Lock `subject` for as long as process `pid` lives.

    Returns False if it is held by a run that started that process, and so works for that run.
    """
    record = _record_of(subject)
    with filelock.FileLock(record.with_suffix(".guard")):
        holder = require_access(record, subject, pid)
        if holder is None:
            write_record(record, pid)
    return holder in (None, pid)


def _record_of(subject: str) -> Path:
    return user_cache() / "locks" / hashlib.sha256(subject.encode()).hexdigest()[:24]


@contextlib.contextmanager
def work_on(subject: str) -> Iterator[int]:
    """Yield a descriptor that keeps the subject busy for as long as any program has it open."""
    with _record_of(subject).with_suffix(".work").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        yield file.fileno()


def await_stragglers(subject: str) -> None:
    """Wait for the programs of an interrupted run.

    On Ctrl-C a playbook exits at once, while what it started is still cleaning up.
    """
    with _record_of(subject).with_suffix(".work").open("w") as file:
        for _ in Deadline(STRAGGLER_SECONDS, missed="an interrupted run's checks did not end"):
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return
    raise Refused(f"{subject} is still in use by an interrupted run's checks. Nothing was changed.")


def require_access(record: Path, subject: str, pid: int) -> int | None:
    """Refuse if another living run wrote the record. Return the holder, if there is one."""
    me, holder = psutil.Process(pid), _living_holder(record)
    if holder and holder != me and holder not in me.parents():
        raise Refused(
            f"{subject} is in use by process {holder.pid}. Nothing was changed. "
            "Wait for that run, or choose another name."
        )
    return holder.pid if holder else None


def write_record(record: Path, pid: int) -> None:
    record.parent.mkdir(parents=True, exist_ok=True)
    draft = record.with_name(f".{record.name}")
    draft.write_text(json.dumps([pid, _started(psutil.Process(pid))]), encoding="utf-8")
    draft.replace(record)


def _started(process: psutil.Process) -> float:
    """Tell a process from a later one with its id. Setting the clock does not move it."""
    return process.create_time() - (psutil.boot_time() if psutil.LINUX else 0)


def _living_holder(record: Path) -> psutil.Process | None:
    try:
        pid, started = json.loads(record.read_text(encoding="utf-8"))
        process = psutil.Process(pid)
        if abs(_started(process) - started) < 2 and process.status() != psutil.STATUS_ZOMBIE:
            return process
    except (FileNotFoundError, ValueError, psutil.NoSuchProcess):
        pass
    return None
