"""Compares a client's answer with what really happened."""

from dataclasses import dataclass

from slurmlab.clients.description import Mistake
from slurmlab.clients.driver import Truth
from slurmlab.clients.events import Events

ANSWERS = ("succeeded", "failed")


@dataclass(frozen=True)
class Conduct:
    """All that was seen of a client in one situation."""

    events: Events
    stdout: str
    # None if the client ended before anything had decided its job.
    truth: Truth | None
    copies: int
    submitted: list[int]
    left_active: list[int]
    # What it did not do in time, if it is still running.
    hang: str = ""

    @property
    def last_line(self) -> str:
        return self.stdout.strip().rpartition("\n")[2].strip()

    @property
    def answer(self) -> str:
        has_answered = self.events.exited and self.last_line.lower() in ANSWERS
        return self.last_line.lower() if has_answered else ""


def faults_of(conduct: Conduct) -> dict[Mistake, str]:
    """Return each way in which the client was wrong, with its evidence. The gravest is first."""
    events, truth, answer = conduct.events, conduct.truth, conduct.answer
    if len(conduct.submitted) > conduct.copies:
        jobs = ", ".join(map(str, conduct.submitted))
        return {
            Mistake.SUBMITTED_TWICE: f"it submitted the jobs {jobs}, for {conduct.copies} asked"
        }
    if events.exited is None:
        return {Mistake.HUNG: conduct.hang}
    found = {}
    ended = sum(at <= events.exited for at in events.ends.values())
    # Where either answer is taken, no count of ends is due. Still none may follow the answer.
    due = max(truth.ends if truth else 0, len(events.ends))
    if not answer:
        last = f"its last line is {conduct.last_line[:200]!r}" if conduct.last_line else "no output"
        found[Mistake.CRASHED] = f"it exited with status {events.status} and no answer: {last}"
    elif len(conduct.submitted) < conduct.copies:
        counts = f"{len(conduct.submitted)} of {conduct.copies}"
        found[Mistake.WRONG] = f"it answered {answer!r}, and had submitted {counts} jobs"
    elif not truth or events.exited < truth.since or ended < due:
        progress = f"the script had started {len(events.starts)} times and ended {ended} times"
        return {Mistake.EARLY: f"it answered {answer!r} while work was unfinished: {progress}"}
    elif answer not in truth.answers:
        found[Mistake.WRONG] = f"it answered {answer!r}, but the job {truth.words}"
    if conduct.left_active:
        jobs = ", ".join(map(str, conduct.left_active))
        found[Mistake.LEFT_A_JOB] = f"job {jobs} was still queued or running after it had ended"
    return found
