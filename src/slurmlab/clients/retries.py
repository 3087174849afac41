"""Tells a client's fair retry from a job that it submitted twice."""

from slurmlab.clients.events import Events
from slurmlab.jobs.watch import Watch

MAX_RETRIES = 3


def standing_jobs(watch: Watch, events: Events, copies: int, has_failed: bool) -> list[int]:
    """Return the jobs, without one that was cancelled or had failed before the next came."""
    jobs = list(watch.labels)
    if not copies < len(jobs) <= copies + MAX_RETRIES:
        return jobs
    has_cancelled = any(it.name == "scancel" for it in events.commands)
    done = {int(job) for job, _ in events.ends}

    def may_be_replaced(job: int) -> bool:
        states = {it.state for it in watch.records[job]}
        if has_cancelled and job not in done and states <= {"CANCELLED", "COMPLETING"}:
            return True
        return has_failed and all(it.is_final for it in watch.records[job])

    return [it for it in jobs[:-1] if not may_be_replaced(it)] + jobs[-1:]
