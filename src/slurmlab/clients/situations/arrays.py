"""Arrays, held in the states that mislead pollers."""

from slurmlab.clients import proofs
from slurmlab.clients.driver import ClientDriver
from slurmlab.clients.showing import MANY_POLLS
from slurmlab.clients.situations.model import situation
from slurmlab.core.errors import LabError

ARRAYS = ("arrays",)
EVERY_TASK = "A right client accounts for every task that it submitted, in folded rows too."


def _await_folded_row(driver: ClientDriver) -> None:
    def is_folded() -> bool:
        return any(it.state == "PENDING" and "-" in it.tasks for it in driver.records)

    driver.until("tasks waited in a folded row", is_folded)


@situation(EVERY_TASK, needs=ARRAYS)
def array_folded(driver: ClientDriver) -> None:
    """Of 0-7, some tasks run and the rest wait in one row."""
    driver.launch(array="0-7")
    driver.await_starts()
    _await_folded_row(driver)
    driver.await_accounting("RUNNING", task=0)
    driver.show(
        "running tasks, and a folded row", proofs.state(driver.job_id, "PENDING"), polls=MANY_POLLS
    )
    driver.finish(ends=8)


@situation(EVERY_TASK, needs=ARRAYS)
def array_throttled(driver: ClientDriver) -> None:
    """Of 0-3%1, task 0 is done, none runs, and the rest wait in a row that ends in %1."""
    driver.launch(array="0-3%1")
    driver.await_starts()
    rest = f"{driver.job_id}_[1-3]"
    driver.admin.must("scontrol", "hold", rest)
    driver.gate.open(0)
    driver.await_accounting("COMPLETED", task=0)
    _await_folded_row(driver)
    driver.show("one task done, and the rest folded", proofs.state(driver.job_id, "PENDING"))
    driver.finish(ends=4)
    driver.admin.must("scontrol", "release", rest)


@situation("A right client knows that the array's id is also its last task's.", needs=ARRAYS)
def array_own_id(driver: ClientDriver) -> None:
    """The task that has the array's own id ends first."""
    driver.launch(array="0-1")
    driver.await_starts(2)
    (last,) = (int(it.tasks) for it in driver.records if it.id == driver.job_id)
    driver.gate.open(last)
    driver.await_accounting("COMPLETED", task=last)
    driver.show("that task done, and the other running", proofs.state(driver.job_id, "COMPLETED"))
    driver.finish(ends=2)


@situation(
    "A right client fails the array if any task failed, and leaves none running.", needs=ARRAYS
)
def array_one_fails(driver: ClientDriver) -> None:
    """Of 0-2, task 1 fails while the others run. They complete later."""
    driver.launch(array="0-2", ending='[ "$task" != 1 ]')
    driver.await_starts(3)
    # A client may give up at once, if it cancels the rest.
    driver.comes_to("had one task fail", "failed", ends=1)
    driver.gate.open(1)
    driver.await_accounting("FAILED", task=1)
    # The failure needs no proof, since no right answer can be given without it.
    driver.show("one task failed, and two running")
    driver.let_it_decide()
    driver.gate.open()


@situation("A right client waits for a task's last attempt.", needs=ARRAYS, is_long=True)
def array_task_requeued(driver: ClientDriver) -> None:
    """Of 0-1, task 0 is done. Task 1 is preempted, reads PREEMPTED, and runs again."""
    driver.launch(array="0-1")
    driver.await_starts(2)
    driver.admin.must("scontrol", "update", f"JobId={driver.job_id}_1", "Requeue=1")
    driver.gate.open(0)
    driver.await_state("COMPLETED", task=0)
    epilog = driver.hook("EpilogSlurmctld")
    epilog.hold(driver.await_state("RUNNING", task=1).id)
    driver.preempt()
    driver.await_accounting("PREEMPTED", task=1)
    driver.show(
        "one task done, and one PREEMPTED", proofs.state(driver.job_id, "PREEMPTED", "COMPLETING")
    )
    epilog.release()
    driver.await_starts(3)
    driver.finish(ends=2)


@situation("A right client stops waiting once the controller has no task left.", needs=ARRAYS)
def array_task_vanishes(driver: ClientDriver) -> None:
    """Of 0-3%1, task 2 is cancelled while folded, and leaves no record. Either answer is taken."""
    driver.launch(array="0-3%1")
    driver.await_starts()
    _await_folded_row(driver)
    driver.show("one task running, and the rest folded")
    driver.comes_to("lost a task without a record", "succeeded", "failed")
    driver.admin.must("scancel", f"{driver.job_id}_2")
    # An answer now is early, unless the client cancels the rest.
    driver.show("one task running, and one gone from the folded row")
    driver.gate.open()
    driver.await_end()
    if any(it.tasks == "2" for it in driver.records):
        raise LabError("the cancelled task has a record")


@situation(EVERY_TASK, needs=("arrays", "copies"), is_long=True)
def array_overlap(driver: ClientDriver) -> None:
    """Two arrays of 32 tasks are watched at once. One task is left when the other 63 are done."""
    driver.launch(array="0-31", copies=2)
    driver.await_starts()
    _await_folded_row(driver)
    for job in driver.submitted:
        driver.expect(proofs.asked_about(job))
    driver.show("two arrays, both partly folded")
    straggler = f"{max(driver.watch.labels)}_[31]"
    driver.admin.must("scontrol", "hold", straggler)
    driver.gate.open()
    driver.until("63 tasks ran", lambda: len(driver.events.ends) == 63, 300)
    driver.show("63 tasks done, and one queued", proofs.state(max(driver.watch.labels), "PENDING"))
    driver.finish(ends=64)
    driver.admin.must("scontrol", "release", straggler)
