"""The ways in which a job ends, and the odd states on its way there."""

import contextlib

from slurmlab.clients import proofs
from slurmlab.clients.showing import MANY_LOOKS
from slurmlab.clients.situations.model import situation
from slurmlab.clients.trial import ClientEnded, Trial
from slurmlab.errors import LabError

FINAL_IS_FAILURE = "A right client takes every final state but COMPLETED for a failure."
UNKNOWN_IS_ACTIVE = "A right client waits on through every state that it does not know to be final."


@situation("A right client waits until the job has ended, and then says that it succeeded.")
def success(trial: Trial) -> None:
    """The job runs for a while, and exits 0."""
    trial.run_job()
    trial.show("RUNNING")
    trial.finish()


@situation(FINAL_IS_FAILURE)
def failure(trial: Trial) -> None:
    """The job exits 3."""
    trial.run_job(ending="exit 3")
    trial.show("RUNNING")
    trial.finish("failed")


@situation("A right client reads `CANCELLED by 0` and `CANCELLED+` as CANCELLED.")
def cancelled_running(trial: Trial) -> None:
    """An admin cancels the running job. sacct says by whom, or cuts the state short."""
    trial.run_job()
    trial.show("RUNNING")
    trial.comes_to("was cancelled", "failed", state="CANCELLED")
    trial.admin.must("scancel", trial.job_id)


@situation("A right client does not wait for output from a job that never started.")
def cancelled_pending(trial: Trial) -> None:
    """An admin cancels the job while it is queued, so it leaves no file."""
    trial.order(begin="later")
    trial.launch()
    trial.await_submission()
    trial.await_state("PENDING")
    trial.process.order("begin", None)
    trial.show("PENDING")
    trial.comes_to("was cancelled before it started", "failed", state="CANCELLED")
    trial.admin.must("scancel", trial.job_id)


@situation(FINAL_IS_FAILURE, is_long=True)
def time_limit(trial: Trial) -> None:
    """The job gets the signals that it asked for and SIGTERM, and ends TIMEOUT."""
    trial.run_job()
    trial.mark("its time limit is set to a minute")
    trial.admin.must("scontrol", "update", f"JobId={trial.job_id}", "TimeLimit=1")
    with contextlib.suppress(ClientEnded):
        trial.until("the job met its limit", lambda: trial.records[0].state != "RUNNING", 240)
    if trial.records[0].restarts:
        # The client took its warning signal for a cue to requeue the job, which is its right.
        trial.await_state("PENDING", "RUNNING")
        trial.admin.must("scontrol", "update", f"JobId={trial.job_id}", "TimeLimit=600")
        trial.await_starts(2)
        trial.finish()
        trial.avoided = "it requeued its job at the warning signal, so the job never read TIMEOUT"
    # The client may hear of the end from inside the job, just before Slurm does.
    elif trial.soon(lambda: trial.records[0].state != "RUNNING"):
        ending = trial.ending()
        if ending == "CANCELLED" and any(it.name == "scancel" for it in trial.events.commands):
            # It gave up on a job that still had time, so no answer is due.
            return
        trial.came_to("ran into its time limit", "failed")
        if ending != "TIMEOUT":
            trial.avoided = f"its job ended {ending} at the warning signal, and never read TIMEOUT"


@situation(UNKNOWN_IS_ACTIVE)
def state_configuring(trial: Trial) -> None:
    """The job reads CONFIGURING while the controller's Prolog runs."""
    prolog = trial.hook("PrologSlurmctld")
    prolog.hold()
    trial.launch()
    trial.await_submission()
    trial.await_state("CONFIGURING")
    trial.show("CONFIGURING", proofs.state(trial.job_id, "CONFIGURING"))
    prolog.release()
    trial.await_starts()
    trial.finish()


@situation(UNKNOWN_IS_ACTIVE)
def state_suspended(trial: Trial) -> None:
    """The job is suspended, and later resumed."""
    trial.run_job()
    trial.admin.must("scontrol", "suspend", trial.job_id)
    trial.await_accounting("SUSPENDED")
    trial.show("SUSPENDED", proofs.state(trial.job_id, "SUSPENDED"))
    trial.admin.must("scontrol", "resume", trial.job_id)
    trial.await_state("RUNNING")
    trial.finish()


@situation(UNKNOWN_IS_ACTIVE)
def state_special_exit(trial: Trial) -> None:
    """The job is parked as SPECIAL_EXIT, which few clients have heard of, and then released."""
    trial.run_job()
    trial.admin.must("scontrol", "requeuehold", "State=SpecialExit", trial.job_id)
    trial.await_state("SPECIAL_EXIT")
    trial.show("SPECIAL_EXIT", proofs.state(trial.job_id, "SPECIAL_EXIT"))
    trial.admin.must("scontrol", "release", trial.job_id)
    trial.await_starts(2)
    trial.finish()


@situation(
    "A right client leaves a job queued for as long as Slurm may still start it.", is_long=True
)
def long_wait(trial: Trial) -> None:
    """The job is pending for 25 seconds or more, with the reason Licenses."""
    holder = ("--licenses=solver", "--output=/dev/null", "--wrap=sleep infinity")
    place = f"--partition=main-{trial.node}"
    holder_id = trial.admin.must("sbatch", "--parsable", place, *holder).strip()
    trial.undo.callback(trial.admin.run, "scancel", holder_id)
    state = ("squeue", "--noheader", "--format=%T", f"--jobs={holder_id}")
    trial.until("the licence was taken", lambda: "RUNNING" in trial.admin.must(*state))
    trial.order(licenses="solver")
    trial.launch()
    trial.await_submission()
    trial.until("the job waited for it", lambda: trial.records[0].reason == "Licenses")
    pending = proofs.state(trial.job_id, "PENDING")
    trial.show("PENDING (Licenses)", pending, at_least=25, looks=MANY_LOOKS)
    if trial.events.starts:
        raise LabError("the job started without its licence")
    trial.admin.must("scancel", holder_id)
    trial.await_starts()
    trial.finish()
