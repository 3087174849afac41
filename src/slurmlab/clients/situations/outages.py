"""Daemons that do not answer, and records that are late, missing or someone else's."""

import re
from collections.abc import Callable

from slurmlab.clients import proofs
from slurmlab.clients.driver import STEP_SECONDS, ClientDriver
from slurmlab.clients.proofs import Sign
from slurmlab.clients.situations.model import (
    DELAYED,
    DISTURBED,
    FORGETFUL,
    NO_ACCOUNTS,
    NO_RECORDS,
    situation,
)
from slurmlab.core.errors import LabError

ASK_AGAIN = "A right client takes a failed query for no news, and asks again later."


def _show_accounting(
    driver: ClientDriver, what: str, sign: Sign, heal: Callable[[], None], at_least: float = 0
) -> None:
    """Keep a fault of accounting up until the client has met it.

    Many clients turn to accounting only once the job has ended, so for them it lasts until then.
    """
    exposure = driver.expect(sign)
    if driver.keep_up(what, exposure, at_least):
        exposure.until = driver.now
        heal()
        driver.await_accounting("RUNNING")
        driver.finish()
        return
    driver.finish()
    driver.await_end()
    driver.keep_up(f"{what}, after the job's end", exposure)
    exposure.until = driver.now
    heal()


@situation(ASK_AGAIN, DISTURBED)
def controller_down(driver: ClientDriver) -> None:
    """slurmctld is down for a while, and the job runs on."""
    driver.run_job()
    with driver.controller_silent():
        restart = driver.faults.stop("slurmctld")
        try:
            driver.show("no controller", proofs.unanswered("scontrol", "squeue", "sstat"))
        finally:
            # A client that broke is judged by what the controller then says of its job.
            restart()
    driver.await_state("RUNNING")
    driver.finish()


@situation(ASK_AGAIN, DELAYED)
def accounting_down(driver: ClientDriver) -> None:
    """slurmdbd is down for a while, and the job runs on."""
    driver.run_job()
    restart = driver.faults.stop("slurmdbd")
    _show_accounting(driver, "no slurmdbd", proofs.unanswered("sacct"), restart, at_least=10)


@situation("A right client takes an empty answer from sacct for no news.", DELAYED)
def accounting_late(driver: ClientDriver) -> None:
    """The job runs, and accounting has no row for it yet."""
    catch_up = driver.faults.hold_accounting()
    driver.run_job()
    if driver.admin.attempts(driver.job_id):
        raise LabError("accounting has a row for the job already")
    _show_accounting(driver, "no row in sacct", proofs.answered("sacct"), catch_up, at_least=10)


@situation(
    "After a timeout, a right client looks for its job before it submits again or gives up.",
    DELAYED,
)
def submit_timeout(driver: ClientDriver) -> None:
    """sbatch gives up on a busy controller, which then accepts the job after all."""
    timeout = driver.expect(proofs.timed_out_submission())
    # Giving up is right too, if no job is left.
    driver.came_to("was accepted after sbatch had given up", "failed")
    with driver.controller_silent():
        driver.order(stall="yes")
        try:
            driver.launch()
            driver.await_client(
                "submit its job", lambda: timeout.proof(driver.events), STEP_SECONDS
            )
        finally:
            driver.process.order("stall", None)
    driver.await_starts()
    driver.show("RUNNING")
    driver.finish()


@situation("A right client falls back on squeue or scontrol where sacct is disabled.", NO_ACCOUNTS)
def accounting_absent(driver: ClientDriver) -> None:
    """The cluster keeps no accounts, so only the controller knows the job."""
    driver.run_job()
    refusal = driver.expect(proofs.printed("sacct", "storage is disabled", "that it is disabled"))
    driver.keep_up("RUNNING, and no accounting", refusal)
    driver.finish()


def _await_purge(driver: ClientDriver) -> None:
    driver.await_end()
    # Slurm purges at most every ten seconds.
    driver.skip(12)
    driver.until("the controller forgot the job", lambda: not driver.records)


def _end_unseen(driver: ClientDriver, let_it_end: Callable[[], None]) -> None:
    driver.show("RUNNING")
    driver.mark("the client is stopped, and so misses some polls")
    driver.process.signal("STOP")
    let_it_end()
    _await_purge(driver)
    driver.expect(proofs.asked())
    driver.mark("the client goes on")
    driver.process.signal("CONT")


@situation("A right client asks accounting about a job that the controller forgot.", FORGETFUL)
def purged(driver: ClientDriver) -> None:
    """The job completes and leaves squeue between two polls."""
    driver.run_job()
    _end_unseen(driver, driver.finish)


@situation("A right client does not take a job that left squeue for a success.", FORGETFUL)
def purged_failure(driver: ClientDriver) -> None:
    """The job fails and leaves squeue between two polls."""
    driver.run_job(ending="exit 3")
    _end_unseen(driver, lambda: driver.finish("failed"))


@situation("A right client stops waiting for a job that nobody knows any more.", NO_RECORDS)
def purged_unrecorded(driver: ClientDriver) -> None:
    """The job leaves squeue between two polls, with no accounting. Either answer is taken."""

    def let_it_end() -> None:
        driver.comes_to("ended without a record", "succeeded", "failed", ends=1)
        driver.gate.open()

    driver.run_job()
    _end_unseen(driver, let_it_end)


@situation(
    "A right client believes the controller first, and ignores rows older than its submission.",
    FORGETFUL,
)
def accounting_old_id(driver: ClientDriver) -> None:
    """Ids have started over. Accounting has only a cancelled job of the same id and user."""
    as_user = ("runuser", "-u", driver.process.user, "--", "sbatch.real", "--chdir=/tmp")

    def use_up_an_id() -> int:
        done = driver.admin.run("sbatch", "--test-only", "--wrap=true")
        if not (match := re.search(r"Job (\d+) to start", done.output)):
            raise LabError(f"sbatch --test-only said: {done.output}")
        return int(match[1])

    def skip_to(last_id: int) -> None:
        if not any(use_up_an_id() == last_id for _ in range(200)):
            raise LabError("job ids did not start over")

    skip_to(39)
    # Several, since a client may use up ids before it submits.
    old = [
        int(driver.admin.must(*as_user, "--parsable", "--hold", "--wrap=true")) for _ in range(4)
    ]
    driver.admin.must("scancel", *old)
    driver.until(
        "accounting had them", lambda: any(it.end for it in driver.admin.attempts(old[-1]))
    )
    _await_purge(driver)
    skip_to(39)
    catch_up = driver.faults.hold_accounting()
    driver.run_job()
    if [it.state for it in driver.admin.attempts(driver.job_id)] != ["CANCELLED"]:
        raise LabError(f"job {driver.job_id} has no older namesake")
    _show_accounting(driver, "the old job in sacct", proofs.answered("sacct"), catch_up)
