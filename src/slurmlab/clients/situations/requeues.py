"""States that look final and are not, and the same states where they are.

The controller's Epilog holds each in view: until it returns, Slurm does not queue the job again.
"""

from slurmlab.clients import proofs
from slurmlab.clients.driver import ClientDriver
from slurmlab.clients.situations.model import situation

ASK_THE_CONTROLLER = (
    "A right client asks the controller: while squeue has the job as COMPLETING or PENDING, it is "
    "not over, whatever sacct says."
)
GONE_IS_FINAL = (
    "A right client takes {} as final once the controller has the job in that state, or no longer "
    "has it."
)


def _show_and_run_again(driver: ClientDriver, state: str, starts: int) -> None:
    driver.await_accounting(state)
    driver.show(
        f"{state} in sacct, COMPLETING in squeue", proofs.state(driver.job_id, state, "COMPLETING")
    )
    driver.hook("EpilogSlurmctld").release()
    driver.await_starts(starts)
    driver.show("RUNNING again")
    driver.finish()


def _hold_after_its_end(driver: ClientDriver, requeue: bool) -> None:
    driver.hook("EpilogSlurmctld").hold()
    driver.admin.must("scontrol", "update", f"JobId={driver.job_id}", f"Requeue={requeue:d}")


@situation(ASK_THE_CONTROLLER, is_long=True)
def preempt_requeue(driver: ClientDriver) -> None:
    """The job is preempted, reads PREEMPTED for a while, and then runs again."""
    driver.run_job()
    _hold_after_its_end(driver, requeue=True)
    driver.preempt()
    _show_and_run_again(driver, "PREEMPTED", starts=2)


@situation(GONE_IS_FINAL.format("PREEMPTED"), is_long=True)
def preempt_cancel(driver: ClientDriver) -> None:
    """The job is preempted under PreemptMode=CANCEL, and stays PREEMPTED."""
    driver.order(partition="scavenge")
    driver.run_job()
    driver.show("RUNNING")
    driver.comes_to("was preempted for good", "failed", state="PREEMPTED")
    driver.preempt()
    driver.await_state("PREEMPTED")


@situation(ASK_THE_CONTROLLER, is_long=True)
def node_fail_requeue(driver: ClientDriver) -> None:
    """The job's node dies. The job reads NODE_FAIL for a while, and then runs again."""
    driver.run_job()
    _hold_after_its_end(driver, requeue=True)
    with driver.node_dead():
        driver.await_accounting("NODE_FAIL")
    _show_and_run_again(driver, "NODE_FAIL", starts=2)


@situation(GONE_IS_FINAL.format("NODE_FAIL"), is_long=True)
def node_fail_final(driver: ClientDriver) -> None:
    """The job's node dies, and the job may not be requeued."""
    driver.run_job()
    driver.admin.must("scontrol", "update", f"JobId={driver.job_id}", "Requeue=0")
    driver.show("RUNNING")
    driver.comes_to("was lost with its node", "failed", state="NODE_FAIL")
    with driver.node_dead():
        driver.await_state("NODE_FAIL")


@situation(ASK_THE_CONTROLLER, is_long=True)
def prolog_requeue(driver: ClientDriver) -> None:
    """The node's Prolog fails. The job reads REQUEUED for a while, and then runs."""
    prolog = driver.hook("Prolog")
    prolog.hold()
    prolog.fail(attempts=1)
    driver.launch()
    driver.await_submission()
    driver.await_state("RUNNING", "CONFIGURING")
    _hold_after_its_end(driver, requeue=True)
    prolog.release()
    driver.until("the node drained", lambda: driver.view.node_records()[0].drained)
    driver.admin.must("scontrol", "update", f"NodeName={driver.node}", "State=RESUME")
    _show_and_run_again(driver, "REQUEUED", starts=1)
