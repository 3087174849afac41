"""The ways in which a job ends, and the odd states on its way there."""

import contextlib

from slurmlab.clients import proofs
from slurmlab.clients.driver import ClientDriver, ClientEnded
from slurmlab.clients.showing import MANY_POLLS
from slurmlab.clients.situations.model import DISTURBED, situation
from slurmlab.core.errors import LabError

# The real time that a client has to act on a warning signal, before the clock goes to the limit.
REACTION_SECONDS = 8
FINAL_IS_FAILURE = "A right client takes every final state but COMPLETED for a failure."
UNKNOWN_IS_ACTIVE = "A right client waits on through every state that it does not know to be final."


@situation("A right client waits until the job has ended, and then says that it succeeded.")
def success(driver: ClientDriver) -> None:
    """The job runs for a while, and exits 0."""
    driver.run_job()
    driver.show("RUNNING")
    driver.finish()


@situation(FINAL_IS_FAILURE)
def failure(driver: ClientDriver) -> None:
    """The job exits 3."""
    driver.run_job(ending="exit 3")
    driver.show("RUNNING")
    driver.finish("failed")


@situation("A right client reads `CANCELLED by 0` and `CANCELLED+` as CANCELLED.")
def cancelled_running(driver: ClientDriver) -> None:
    """An admin cancels the running job. sacct says by whom, or cuts the state short."""
    driver.run_job()
    driver.show("RUNNING")
    driver.comes_to("was cancelled", "failed", state="CANCELLED")
    driver.admin.must("scancel", driver.job_id)


@situation("A right client does not wait for output from a job that never started.")
def cancelled_pending(driver: ClientDriver) -> None:
    """An admin cancels the job while it is queued, so it leaves no file."""
    driver.order(begin="later")
    driver.launch()
    driver.await_submission()
    driver.await_state("PENDING")
    driver.process.order("begin", None)
    driver.show("PENDING")
    driver.comes_to("was cancelled before it started", "failed", state="CANCELLED")
    driver.admin.must("scancel", driver.job_id)


@situation(FINAL_IS_FAILURE, DISTURBED)
def time_limit(driver: ClientDriver) -> None:
    """The job gets the signals that it asked for and SIGTERM, and ends TIMEOUT."""
    driver.run_job()
    driver.mark("its time limit is set to a minute")
    driver.admin.must("scontrol", "update", f"JobId={driver.job_id}", "TimeLimit=1")

    def has_met_it() -> bool:
        return driver.records[0].state != "RUNNING" or bool(driver.records[0].restarts)

    with contextlib.suppress(ClientEnded):
        # Slurm looks at limits every 30 s, and sends the signals at the pass before the last.
        driver.skip(30)
        if not driver.soon(has_met_it, REACTION_SECONDS):
            driver.skip(31)
        driver.until("the job met its limit", has_met_it, 240)
    if driver.records[0].restarts:
        # The client took its warning signal for a cue to requeue the job, which is its right.
        driver.await_state("PENDING", "RUNNING")
        driver.admin.must("scontrol", "update", f"JobId={driver.job_id}", "TimeLimit=600")
        driver.await_starts(2)
        driver.finish()
        driver.avoided = "it requeued its job at the warning signal, so the job never read TIMEOUT"
    # The client may hear of the end from inside the job, just before Slurm does.
    elif driver.soon(lambda: driver.records[0].state != "RUNNING"):
        ending = driver.ending()
        if ending == "CANCELLED" and any(it.name == "scancel" for it in driver.events.commands):
            # It gave up on a job that still had time, so no answer is due.
            return
        driver.came_to("ran into its time limit", "failed")
        if ending != "TIMEOUT":
            driver.avoided = f"its job ended {ending} at the warning signal, and never read TIMEOUT"


@situation(UNKNOWN_IS_ACTIVE)
def state_configuring(driver: ClientDriver) -> None:
    """The job reads CONFIGURING while the controller's Prolog runs."""
    prolog = driver.hook("PrologSlurmctld")
    prolog.hold()
    driver.launch()
    driver.await_submission()
    driver.await_state("CONFIGURING")
    driver.show("CONFIGURING", proofs.state(driver.job_id, "CONFIGURING"))
    prolog.release()
    driver.await_starts()
    driver.finish()


@situation(UNKNOWN_IS_ACTIVE)
def state_suspended(driver: ClientDriver) -> None:
    """The job is suspended, and later resumed."""
    driver.run_job()
    driver.admin.must("scontrol", "suspend", driver.job_id)
    driver.await_accounting("SUSPENDED")
    driver.show("SUSPENDED", proofs.state(driver.job_id, "SUSPENDED"))
    driver.admin.must("scontrol", "resume", driver.job_id)
    driver.await_state("RUNNING")
    driver.finish()


@situation(UNKNOWN_IS_ACTIVE)
def state_special_exit(driver: ClientDriver) -> None:
    """The job is parked as SPECIAL_EXIT, which few clients have heard of, and then released."""
    driver.run_job()
    driver.admin.must("scontrol", "requeuehold", "State=SpecialExit", driver.job_id)
    driver.await_state("SPECIAL_EXIT")
    driver.show("SPECIAL_EXIT", proofs.state(driver.job_id, "SPECIAL_EXIT"))
    driver.admin.must("scontrol", "release", driver.job_id)
    driver.await_starts(2)
    driver.finish()


@situation(
    "A right client leaves a job queued for as long as Slurm may still start it.", is_long=True
)
def long_wait(driver: ClientDriver) -> None:
    """The job is pending for 25 seconds or more, with the reason Licenses."""
    holder = ("--licenses=solver", "--output=/dev/null", "--wrap=sleep infinity")
    place = f"--partition=main-{driver.node}"
    holder_id = driver.admin.must("sbatch", "--parsable", place, *holder).strip()
    driver.undo.callback(driver.admin.run, "scancel", holder_id)
    state = ("squeue", "--noheader", "--format=%T", f"--jobs={holder_id}")
    driver.until("the licence was taken", lambda: "RUNNING" in driver.admin.must(*state))
    driver.order(licenses="solver")
    driver.launch()
    driver.await_submission()
    driver.until("the job waited for it", lambda: driver.records[0].reason == "Licenses")
    pending = proofs.state(driver.job_id, "PENDING")
    driver.show("PENDING (Licenses)", pending, at_least=25, polls=MANY_POLLS)
    if driver.events.starts:
        raise LabError("the job started without its licence")
    driver.admin.must("scancel", holder_id)
    driver.await_starts()
    driver.finish()
