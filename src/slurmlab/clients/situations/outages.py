"""Daemons that do not answer, and records that are late, missing or someone else's."""

import re
from collections.abc import Callable

from slurmlab.clients import proofs
from slurmlab.clients.proofs import Sign
from slurmlab.clients.situations.model import (
    DISTURBED,
    FORGETFUL,
    NO_ACCOUNTS,
    NO_RECORDS,
    situation,
)
from slurmlab.clients.trial import STEP_SECONDS, Trial
from slurmlab.errors import LabError

ASK_AGAIN = "A right client takes a failed query for no news, and asks again later."


def _show_accounting(
    trial: Trial, what: str, sign: Sign, heal: Callable[[], None], at_least: float = 0
) -> None:
    """Many clients turn to accounting only once the job has ended. For them the fault lasts."""
    exposure = trial.expect(sign)
    if trial.keep_up(what, exposure, at_least):
        exposure.until = trial.now
        heal()
        trial.await_accounting("RUNNING")
        trial.finish()
        return
    trial.finish()
    trial.await_end()
    trial.keep_up(f"{what}, after the job's end", exposure)
    exposure.until = trial.now
    heal()


@situation(ASK_AGAIN, DISTURBED)
def controller_down(trial: Trial) -> None:
    """slurmctld is down for a while, and the job runs on."""
    trial.run_job()
    with trial.controller_silent():
        restart = trial.faults.stop("slurmctld")
        try:
            trial.show("no controller", proofs.unanswered("scontrol", "squeue", "sstat"))
        finally:
            # A client that broke is judged by what the controller then says of its job.
            restart()
    trial.await_state("RUNNING")
    trial.finish()


@situation(ASK_AGAIN, DISTURBED)
def accounting_down(trial: Trial) -> None:
    """slurmdbd is down for a while, and the job runs on."""
    trial.run_job()
    restart = trial.faults.stop("slurmdbd")
    _show_accounting(trial, "no slurmdbd", proofs.unanswered("sacct"), restart, at_least=10)


@situation("A right client takes an empty answer from sacct for no news.", DISTURBED)
def accounting_late(trial: Trial) -> None:
    """The job runs, and accounting has no row for it yet."""
    catch_up = trial.faults.hold_accounting()
    trial.run_job()
    if trial.admin.attempts(trial.job_id):
        raise LabError("accounting has a row for the job already")
    _show_accounting(trial, "no row in sacct", proofs.answered("sacct"), catch_up, at_least=10)


@situation(
    "After a timeout, a right client looks for its job before it submits again or gives up.",
    DISTURBED,
)
def submit_timeout(trial: Trial) -> None:
    """sbatch gives up on a busy controller, which then accepts the job after all."""
    timeout = trial.expect(proofs.timed_out_submission())
    # Giving up is right too, if no job is left.
    trial.came_to("was accepted after sbatch had given up", "failed")
    with trial.controller_silent():
        trial.order(stall="yes")
        try:
            trial.launch()
            trial.await_client("submit its job", lambda: timeout.proof(trial.events), STEP_SECONDS)
        finally:
            trial.process.order("stall", None)
    trial.await_starts()
    trial.show("RUNNING")
    trial.finish()


@situation("A right client falls back on squeue or scontrol where sacct is disabled.", NO_ACCOUNTS)
def accounting_absent(trial: Trial) -> None:
    """The cluster keeps no accounts, so only the controller knows the job."""
    trial.run_job()
    refusal = trial.expect(proofs.printed("sacct", "storage is disabled", "that it is disabled"))
    trial.keep_up("RUNNING, and no accounting", refusal)
    trial.finish()


def _end_unseen(trial: Trial, let_it_end: Callable[[], None]) -> None:
    trial.show("RUNNING")
    trial.mark("the client is stopped, and so misses some polls")
    trial.process.signal("STOP")
    let_it_end()
    trial.until("the controller forgot the job", lambda: not trial.records)
    trial.expect(proofs.asked())
    trial.mark("the client goes on")
    trial.process.signal("CONT")


@situation("A right client asks accounting about a job that the controller forgot.", FORGETFUL)
def purged(trial: Trial) -> None:
    """The job completes and leaves squeue between two polls."""
    trial.run_job()
    _end_unseen(trial, trial.finish)


@situation("A right client does not take a job that left squeue for a success.", FORGETFUL)
def purged_failure(trial: Trial) -> None:
    """The job fails and leaves squeue between two polls."""
    trial.run_job(ending="exit 3")
    _end_unseen(trial, lambda: trial.finish("failed"))


@situation("A right client stops waiting for a job that nobody knows any more.", NO_RECORDS)
def purged_unrecorded(trial: Trial) -> None:
    """The job leaves squeue between two polls, with no accounting. Either answer is taken."""

    def let_it_end() -> None:
        trial.comes_to("ended without a record", "succeeded", "failed", ends=1)
        trial.gate.open()

    trial.run_job()
    _end_unseen(trial, let_it_end)


@situation(
    "A right client believes the controller first, and ignores rows older than its submission.",
    FORGETFUL,
)
def accounting_old_id(trial: Trial) -> None:
    """Ids have started over. Accounting has only a cancelled job of the same id and user."""
    as_user = ("runuser", "-u", trial.process.user, "--", "sbatch.real", "--chdir=/tmp")

    def use_up_an_id() -> int:
        done = trial.admin.run("sbatch", "--test-only", "--wrap=true")
        if not (match := re.search(r"Job (\d+) to start", done.output)):
            raise LabError(f"sbatch --test-only said: {done.output}")
        return int(match[1])

    def skip_to(last_id: int) -> None:
        if not any(use_up_an_id() == last_id for _ in range(200)):
            raise LabError("job ids did not start over")

    skip_to(39)
    # Several, since a client may use up ids before it submits.
    old = [int(trial.admin.must(*as_user, "--parsable", "--hold", "--wrap=true")) for _ in range(4)]
    trial.admin.must("scancel", *old)
    trial.until("accounting had them", lambda: any(it.end for it in trial.admin.attempts(old[-1])))
    trial.until("the controller forgot them", lambda: not trial.records)
    skip_to(39)
    catch_up = trial.faults.hold_accounting()
    trial.run_job()
    if [it.state for it in trial.admin.attempts(trial.job_id)] != ["CANCELLED"]:
        raise LabError(f"job {trial.job_id} has no older namesake")
    _show_accounting(trial, "the old job in sacct", proofs.answered("sacct"), catch_up)
