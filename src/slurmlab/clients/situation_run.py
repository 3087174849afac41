"""Runs one situation from start to clean-up, and makes a check of it."""

import contextlib
import traceback
from dataclasses import asdict

import docker.errors

from slurmlab.clients.driver import STEP_SECONDS, ClientDriver, ClientEnded, ClientHung
from slurmlab.clients.judge import Conduct, faults_of
from slurmlab.clients.showing import SETTLE_SECONDS
from slurmlab.clients.situations.model import Situation
from slurmlab.clients.transcript import load_of, transcript, with_its_reply
from slurmlab.core.clock import HOST_CLOCK, Deadline
from slurmlab.core.errors import CheckFailed, LabError
from slurmlab.lab import daemons, evidence

TROUBLE = (LabError, CheckFailed, docker.errors.DockerException)
MAX_LINES_IN_A_REPORT = 60
MAX_LINE_CHARACTERS = 1000
NO_SIGN = (
    "none of its Slurm commands {}. If it does ask in that way, but seldom, raise poll_seconds"
)


def describe(error: Exception) -> str:
    """Return the message of an error that is foreseen, and the traceback of any other."""
    if isinstance(error, TROUBLE):
        return str(error)
    where = "".join(traceback.format_tb(error.__traceback__, limit=-3))
    return f"slurmlab met an unexpected {error!r}\n{where.rstrip()}"


class SituationRun:
    def __init__(self, situation: Situation, driver: ClientDriver) -> None:
        self._situation = situation
        self._driver = driver
        self.check = situation.check("inconclusive")
        self.files: dict[str, bytes] = {}

    @property
    def has_polled(self) -> bool:
        """Whether the client kept asking Slurm while its job ran."""
        events = self._driver.events
        submitted = min((it.began for it in events.commands if it.is_submission), default=0)
        ended = max(events.ends.values(), default=0)
        has_asked = any(it.began < ended for it in events.polls(submitted))
        return has_asked and events.has_waited_on(submitted, SETTLE_SECONDS)

    def hold(self) -> None:
        began = HOST_CLOCK.now()
        try:
            try:
                conduct = self._provoke()
            finally:
                self._keep_what_was_seen()
            self._judge(conduct)
        except Exception as error:
            self.check.outcome = "inconclusive"
            self.check.reason = f"the situation could not be provoked: {describe(error)}"
        self.check.seconds = round(HOST_CLOCK.now() - began, 1)
        self.check.jobs_run = len({job for job, _ in self._driver.events.starts})
        if self.check.faults or self.check.outcome in ("failed", "inconclusive"):
            self.check.reason += f"\n{self._driver.watch.history.text()}"
        if self.check.outcome == "inconclusive":
            self.files |= dict(evidence.gather(self._driver.lab))

    def _provoke(self) -> Conduct:
        driver, hang = self._driver, ""
        try:
            try:
                self._situation.provoke(driver)
            except CheckFailed:
                # Slurm refuses to go on with a job that the client itself has cancelled.
                driver.poll()
                if not any(it.name == "scancel" for it in driver.events.commands):
                    raise
            driver.await_answer()
        except ClientEnded:
            pass
        except ClientHung as error:
            hang = str(error)
        driver.mark(
            "the client still waits" if not driver.events.exited else "the client has ended"
        )

        def active() -> list[int]:
            alive = (it for it in driver.records if not it.is_final and it.state != "COMPLETING")
            return sorted({it.array_id or it.id for it in alive})

        driver.poll()
        if driver.events.exited and any(it.is_submission for it in driver.events.commands):
            # The controller may only now be taking a job whose submission timed out.
            driver.soon(lambda: driver.submitted)
        if driver.events.exited:
            driver.soon(lambda: not active())
        stdout, submitted = driver.process.output("stdout"), driver.submitted
        return Conduct(
            driver.events, stdout, driver.truth, driver.copies, submitted, active(), hang
        )

    def _judge(self, conduct: Conduct) -> None:
        driver, check = self._driver, self.check
        faults = faults_of(conduct)
        if faults and (
            broken := daemons.dead_services(driver.lab, [driver.node], driver.expected_down)
        ):
            raise LabError(f"the lab broke: {broken[0].description}")
        not_met = "" if faults else self._weigh_the_proof()
        check.faults = list(map(str, faults))
        check.load = load_of(conduct.events, driver.now, len(conduct.submitted))
        check.observed = {"answer": conduct.answer or "none", "fault": next(iter(faults), "none")}
        known = driver.client.known_fault(check.id, driver.lab.release)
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
        """Explain why a right answer proves nothing of this client; empty if it is a proof."""
        driver = self._driver
        if driver.unmet:
            raise LabError(driver.unmet)
        if driver.truth and driver.truth.state and driver.ending() != driver.truth.state:
            raise LabError(f"the job ended {driver.ending()}, and not {driver.truth.state}")
        lacking = (it.sign.words for it in driver.exposures if not it.proof(driver.events))
        return driver.avoided or next((NO_SIGN.format(it) for it in lacking), "")

    def _proofs(self) -> dict[str, str]:
        events = self._driver.events
        proofs = filter(None, (it.proof(events) for it in self._driver.exposures))
        text = "\n".join(_tail(with_its_reply(it, events)) for it in proofs)
        return {"Where it met the fault": text} if text else {}

    def _keep_what_was_seen(self) -> None:
        driver = self._driver
        self.check.timeline = [asdict(event) for event in driver.watch.history.events]
        with contextlib.suppress(LabError):
            texts = {
                "commands": transcript(driver.events),
                "stdout": driver.process.output("stdout"),
                "stderr": driver.process.output("stderr"),
            }
            self.files = {f"{name}.txt": text.encode() for name, text in texts.items()}
            titles = ("Its Slurm commands", "Its standard output", "Its standard error")
            self.check.details = {
                title: _tail(text)
                for title, text in zip(titles, texts.values(), strict=True)
                if text
            }

    def clean_up(self) -> None:
        """Leave the node idle for the next situation."""
        driver = self._driver
        driver.process.signal("KILL")
        driver.undo.close()
        for _ in Deadline(STEP_SECONDS, max_pause=0):
            driver.view.refresh()
            (node,) = driver.view.node_records()
            if not all(it.is_final for it in driver.records):
                driver.admin.run("scancel", f"--user={driver.process.user}")
            elif node.idle:
                return
            if node.drained or node.down:
                driver.admin.run("scontrol", "update", f"NodeName={node.name}", "State=RESUME")
        raise LabError(f"{driver.node} did not become idle after the situation {self.check.id}")


def _tail(text: str) -> str:
    lines = text.splitlines()[-MAX_LINES_IN_A_REPORT:]
    return "\n".join(line[:MAX_LINE_CHARACTERS] for line in lines)
