"""States that look final and are not, and the same states where they are.

The controller's Epilog holds each in view: until it returns, Slurm does not queue the job again.
"""

from slurmlab.clients import proofs
from slurmlab.clients.situations.model import situation
from slurmlab.clients.trial import Trial

ASK_THE_CONTROLLER = (
    "A right client asks the controller: while squeue has the job as COMPLETING or PENDING, it is "
    "not over, whatever sacct says."
)
GONE_IS_FINAL = (
    "A right client takes {} as final once the controller has the job in that state, or no longer "
    "has it."
)


def _show_and_run_again(trial: Trial, state: str, starts: int) -> None:
    trial.await_accounting(state)
    trial.show(
        f"{state} in sacct, COMPLETING in squeue", proofs.state(trial.job_id, state, "COMPLETING")
    )
    trial.hook("EpilogSlurmctld").release()
    trial.await_starts(starts)
    trial.show("RUNNING again")
    trial.finish()


def _hold_after_its_end(trial: Trial, requeue: bool) -> None:
    trial.hook("EpilogSlurmctld").hold()
    trial.admin.must("scontrol", "update", f"JobId={trial.job_id}", f"Requeue={requeue:d}")


@situation(ASK_THE_CONTROLLER, is_long=True)
def preempt_requeue(trial: Trial) -> None:
    """The job is preempted, reads PREEMPTED for a while, and then runs again."""
    trial.run_job()
    _hold_after_its_end(trial, requeue=True)
    trial.preempt()
    _show_and_run_again(trial, "PREEMPTED", starts=2)


@situation(GONE_IS_FINAL.format("PREEMPTED"), is_long=True)
def preempt_cancel(trial: Trial) -> None:
    """The job is preempted under PreemptMode=CANCEL, and stays PREEMPTED."""
    trial.order(partition="scavenge")
    trial.run_job()
    trial.show("RUNNING")
    trial.comes_to("was preempted for good", "failed", state="PREEMPTED")
    trial.preempt()
    trial.await_state("PREEMPTED")


@situation(ASK_THE_CONTROLLER, is_long=True)
def node_fail_requeue(trial: Trial) -> None:
    """The job's node dies. The job reads NODE_FAIL for a while, and then runs again."""
    trial.run_job()
    _hold_after_its_end(trial, requeue=True)
    with trial.node_dead():
        trial.await_accounting("NODE_FAIL")
    _show_and_run_again(trial, "NODE_FAIL", starts=2)


@situation(GONE_IS_FINAL.format("NODE_FAIL"), is_long=True)
def node_fail_final(trial: Trial) -> None:
    """The job's node dies, and the job may not be requeued."""
    trial.run_job()
    trial.admin.must("scontrol", "update", f"JobId={trial.job_id}", "Requeue=0")
    trial.show("RUNNING")
    trial.comes_to("was lost with its node", "failed", state="NODE_FAIL")
    with trial.node_dead():
        trial.await_state("NODE_FAIL")


@situation(ASK_THE_CONTROLLER, is_long=True)
def prolog_requeue(trial: Trial) -> None:
    """The node's Prolog fails. The job reads REQUEUED for a while, and then runs."""
    prolog = trial.hook("Prolog")
    prolog.hold()
    prolog.fail(attempts=1)
    trial.launch()
    trial.await_submission()
    trial.await_state("RUNNING", "CONFIGURING")
    _hold_after_its_end(trial, requeue=True)
    prolog.release()
    trial.until("the node drained", lambda: trial.view.node_records()[0].drained)
    trial.admin.must("scontrol", "update", f"NodeName={trial.node}", "State=RESUME")
    _show_and_run_again(trial, "REQUEUED", starts=1)
