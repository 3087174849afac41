"""Locks that belong to a whole run, and so to every process that the run starts.

Ansible runs each task in a new process, so a file lock would not last. A lock is instead a
record of the run's main process, and it lapses when that process is gone.
"""

import hashlib
import json
from pathlib import Path

import filelock
import psutil

from slurmlab.errors import Refused
from slurmlab.paths import user_cache


def acquire(subject: str, pid: int) -> bool:
    """Locks `subject` for as long as process `pid` lives.

    Returns False if it is held by a run that started that process, and so works for that run.
    """
    me = psutil.Process(pid)
    record = user_cache() / "locks" / hashlib.sha256(subject.encode()).hexdigest()[:24]
    with filelock.FileLock(record.with_suffix(".guard")):
        holder = _living_holder(record)
        if holder is None:
            draft = record.with_suffix(".draft")
            draft.write_text(json.dumps([pid, _started(me)]), encoding="utf-8")
            draft.replace(record)
        elif holder in me.parents():
            return False
        elif holder != me:
            raise Refused(
                f"{subject} is in use by process {holder.pid}. Nothing was changed. "
                "Wait for that run, or choose another name."
            )
    return True


def _started(process: psutil.Process) -> float:
    """Tells a process from a later one with its id. Setting the clock does not move it."""
    return process.create_time() - (psutil.boot_time() if psutil.LINUX else 0)


def _living_holder(record: Path) -> psutil.Process | None:
    try:
        pid, started = json.loads(record.read_text(encoding="utf-8"))
        process = psutil.Process(pid)
        if abs(_started(process) - started) < 2 and process.status() != psutil.STATUS_ZOMBIE:
            return process
    except (FileNotFoundError, psutil.NoSuchProcess):
        pass
    return None
