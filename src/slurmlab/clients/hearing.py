"""Runs one situation from start to clean-up, and makes a check of it."""

import contextlib
import time
import traceback
from dataclasses import asdict

import docker.errors

from slurmlab.checking import evidence
from slurmlab.clients.judge import Conduct, faults_of
from slurmlab.clients.showing import SETTLE_SECONDS
from slurmlab.clients.situations.model import Situation
from slurmlab.clients.transcript import load_of, transcript, with_its_reply
from slurmlab.clients.trial import STEP_SECONDS, ClientEnded, ClientHung, Trial
from slurmlab.errors import Contradiction, LabError
from slurmlab.lab import daemons
from slurmlab.polling import Deadline

TROUBLE = (LabError, Contradiction, docker.errors.DockerException)
MAX_LINES_IN_A_REPORT = 60
MAX_LINE_CHARACTERS = 1000
NO_SIGN = (
    "none of its Slurm commands {}. If it does ask in that way, but seldom, raise poll_seconds"
)


def describe(error: Exception) -> str:
    """Returns the message of an error that is foreseen, and the traceback of any other."""
    if isinstance(error, TROUBLE):
        return str(error)
    where = "".join(traceback.format_tb(error.__traceback__, limit=-3))
    return f"slurmlab met an unexpected {error!r}\n{where.rstrip()}"


class Hearing:
    def __init__(self, situation: Situation, trial: Trial) -> None:
        self._situation = situation
        self._trial = trial
        self.check = situation.check("inconclusive")
        self.files: dict[str, bytes] = {}

    @property
    def has_polled(self) -> bool:
        """Whether the client kept asking Slurm while its job ran."""
        events = self._trial.events
        submitted = min((it.began for it in events.commands if it.is_submission), default=0)
        ended = max(events.ends.values(), default=0)
        has_looked = any(it.began < ended for it in events.looks(submitted))
        return has_looked and events.has_waited_on(submitted, SETTLE_SECONDS)

    def hold(self) -> None:
        began = time.monotonic()
        try:
            try:
                conduct = self._provoke()
            finally:
                self._keep_what_was_seen()
            self._judge(conduct)
        except Exception as error:
            self.check.outcome = "inconclusive"
            self.check.reason = f"the situation could not be provoked: {describe(error)}"
        self.check.seconds = round(time.monotonic() - began, 1)
        self.check.jobs_run = len({job for job, _ in self._trial.events.starts})
        if self.check.faults or self.check.outcome in ("failed", "inconclusive"):
            self.check.reason += f"\n{self._trial.watch.history.text()}"
        if self.check.outcome == "inconclusive":
            self.files |= dict(evidence.gather(self._trial.lab))

    def _provoke(self) -> Conduct:
        trial, hang = self._trial, ""
        try:
            try:
                self._situation.provoke(trial)
            except Contradiction:
                # Slurm refuses to go on with a job that the client itself has cancelled.
                trial.look()
                if not any(it.name == "scancel" for it in trial.events.commands):
                    raise
            trial.await_answer()
        except ClientEnded:
            pass
        except ClientHung as error:
            hang = str(error)
        trial.mark("the client still waits" if not trial.events.exited else "the client has ended")

        def active() -> list[int]:
            alive = (it for it in trial.records if not it.is_final and it.state != "COMPLETING")
            return sorted({it.array_id or it.id for it in alive})

        trial.look()
        if trial.events.exited and any(it.is_submission for it in trial.events.commands):
            # The controller may only now be taking a job whose submission timed out.
            trial.soon(lambda: trial.submitted)
        if trial.events.exited:
            trial.soon(lambda: not active())
        stdout, submitted = trial.process.output("stdout"), trial.submitted
        return Conduct(trial.events, stdout, trial.truth, trial.copies, submitted, active(), hang)

    def _judge(self, conduct: Conduct) -> None:
        trial, check = self._trial, self.check
        faults = faults_of(conduct)
        if faults and (broken := daemons.casualties(trial.lab, [trial.node], trial.excused)):
            raise LabError(f"the lab broke: {broken[0].description}")
        not_met = "" if faults else self._weigh_the_proof()
        check.faults = list(map(str, faults))
        check.load = load_of(conduct.events, trial.now, len(conduct.submitted))
        check.observed = {"answer": conduct.answer or "none", "fault": next(iter(faults), "none")}
        known = trial.client.known_fault(check.id, trial.lab.release)
        words = "\n".join(f"{fault}: {evidence}" for fault, evidence in faults.items())
        check.outcome, check.reason = "failed", f"{words}\n{self._situation.advice}"
        if not_met:
            check.outcome, check.reason = "skipped", f"not met: {not_met}."
        elif not faults and known:
            check.reason = f"fixed: it is no longer {str(known)!r}. Take it out of known_failures."
        elif not faults:
            check.outcome, check.reason, check.details = "passed", "", self._proofs()
        elif known == next(iter(faults)):
            check.outcome, check.reason = "skipped", f"known failure, {check.reason}"
        elif known:
            check.reason += f"\nknown_failures has it as {str(known)!r}."

    def _weigh_the_proof(self) -> str:
        """Explains why a right answer proves nothing of this client; empty if it is a proof."""
        trial = self._trial
        if trial.unmet:
            raise LabError(trial.unmet)
        if trial.truth and trial.truth.state and trial.ending() != trial.truth.state:
            raise LabError(f"the job ended {trial.ending()}, and not {trial.truth.state}")
        lacking = (it.sign.words for it in trial.exposures if not it.proof(trial.events))
        return trial.avoided or next((NO_SIGN.format(it) for it in lacking), "")

    def _proofs(self) -> dict[str, str]:
        events = self._trial.events
        proofs = filter(None, (it.proof(events) for it in self._trial.exposures))
        text = "\n".join(_tail(with_its_reply(it, events)) for it in proofs)
        return {"Where it met the fault": text} if text else {}

    def _keep_what_was_seen(self) -> None:
        trial = self._trial
        self.check.timeline = [asdict(event) for event in trial.watch.history.events]
        with contextlib.suppress(LabError):
            texts = {
                "commands": transcript(trial.events),
                "stdout": trial.process.output("stdout"),
                "stderr": trial.process.output("stderr"),
            }
            self.files = {f"{name}.txt": text.encode() for name, text in texts.items()}
            titles = ("Its Slurm commands", "Its standard output", "Its standard error")
            self.check.details = {
                title: _tail(text)
                for title, text in zip(titles, texts.values(), strict=True)
                if text
            }

    def clean_up(self) -> None:
        """Leaves the node idle for the next situation."""
        trial = self._trial
        trial.process.signal("KILL")
        trial.undo.close()
        for _ in Deadline(STEP_SECONDS, longest_pause=0):
            trial.view.refresh()
            (node,) = trial.view.node_records()
            if not all(it.is_final for it in trial.records):
                trial.admin.run("scancel", f"--user={trial.process.user}")
            elif node.idle:
                return
            if node.drained or node.down:
                trial.admin.run("scontrol", "update", f"NodeName={node.name}", "State=RESUME")
        raise LabError(f"{trial.node} did not become idle after the situation {self.check.id}")


def _tail(text: str) -> str:
    lines = text.splitlines()[-MAX_LINES_IN_A_REPORT:]
    return "\n".join(line[:MAX_LINE_CHARACTERS] for line in lines)
