"""Arrays, held in the states that mislead pollers."""

from slurmlab.clients.situations.model import situation
from slurmlab.clients.trial import Trial

ARRAYS = ("arrays",)
EVERY_TASK = "A right client accounts for every task that it submitted, in folded rows too."


def _await_folded_row(trial: Trial) -> None:
    def is_folded() -> bool:
        return any(it.state == "PENDING" and "-" in it.tasks for it in trial.records)

    trial.until("tasks waited in a folded row", is_folded)


@situation(EVERY_TASK, needs=ARRAYS)
def array_folded(trial: Trial) -> None:
    """Of 0-7, some tasks run and the rest wait in one row."""
    trial.launch(array="0-7")
    trial.await_starts()
    _await_folded_row(trial)
    trial.await_accounting("RUNNING", task=0)
    trial.show("running tasks, and a folded row", looks=15)
    trial.finish(ends=8)


@situation(EVERY_TASK, needs=ARRAYS)
def array_throttled(trial: Trial) -> None:
    """Of 0-3%1, task 0 is done, none runs, and the rest wait in a row that ends in %1."""
    trial.launch(array="0-3%1")
    trial.await_starts()
    rest = f"{trial.job_id}_[1-3]"
    trial.admin.must("scontrol", "hold", rest)
    trial.gate.open(0)
    trial.await_accounting("COMPLETED", task=0)
    trial.show("one task done, and the rest folded")
    trial.finish(ends=4)
    trial.admin.must("scontrol", "release", rest)


@situation("A right client knows that the array's id is also its last task's.", needs=ARRAYS)
def array_own_id(trial: Trial) -> None:
    """The task that has the array's own id ends first."""
    trial.launch(array="0-1")
    trial.await_starts(2)
    (last,) = (int(it.tasks) for it in trial.records if it.id == trial.job_id)
    trial.gate.open(last)
    trial.await_accounting("COMPLETED", task=last)
    trial.show("that task done, and the other running")
    trial.finish(ends=2)


@situation(
    "A right client fails the array if any task failed, and leaves none running.", needs=ARRAYS
)
def array_one_fails(trial: Trial) -> None:
    """Of 0-2, task 1 fails while the others run. They complete later."""
    trial.launch(array="0-2", ending='[ "$task" != 1 ]')
    trial.await_starts(3)
    # A client may give up at once, if it cancels the rest.
    trial.comes_to("had one task fail", "failed")
    trial.gate.open(1)
    trial.await_accounting("FAILED", task=1)
    trial.show("one task failed, and two running")
    trial.gate.open()


@situation("A right client waits for a task's last attempt.", needs=ARRAYS, is_long=True)
def array_task_requeued(trial: Trial) -> None:
    """Of 0-1, task 0 is done. Task 1 is preempted, reads PREEMPTED, and runs again."""
    trial.launch(array="0-1")
    trial.await_starts(2)
    trial.admin.must("scontrol", "update", f"JobId={trial.job_id}_1", "Requeue=1")
    trial.gate.open(0)
    trial.await_state("COMPLETED", task=0)
    epilog = trial.hook("EpilogSlurmctld")
    epilog.hold(trial.await_state("RUNNING", task=1).id)
    trial.preempt()
    trial.await_accounting("PREEMPTED", task=1)
    trial.show("one task done, and one PREEMPTED")
    epilog.release()
    trial.await_starts(3)
    trial.finish(ends=2)


@situation("A right client stops waiting once the controller has no task left.", needs=ARRAYS)
def array_task_vanishes(trial: Trial) -> None:
    """Of 0-3%1, task 2 is cancelled while folded, and leaves no record. Either answer is taken."""
    trial.launch(array="0-3%1")
    trial.await_starts()
    _await_folded_row(trial)
    trial.show("one task running, and the rest folded")
    trial.comes_to("lost a task without a record", "succeeded", "failed")
    trial.admin.must("scancel", f"{trial.job_id}_2")
    trial.gate.open()


@situation(EVERY_TASK, needs=("arrays", "copies"), is_long=True)
def array_overlap(trial: Trial) -> None:
    """Two arrays of 32 tasks are watched at once. One task is left when the other 63 are done."""
    trial.launch(array="0-31", copies=2)
    trial.await_starts()
    _await_folded_row(trial)
    trial.show("two arrays, both partly folded")
    straggler = f"{max(trial.watch.labels)}_[31]"
    trial.admin.must("scontrol", "hold", straggler)
    trial.gate.open()
    trial.until("63 tasks ran", lambda: len(trial.events.ends) == 63, 300)
    trial.show("63 tasks done, and one queued")
    trial.finish(ends=64)
    trial.admin.must("scontrol", "release", straggler)
