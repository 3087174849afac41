"""Arrays, held in the states that mislead pollers."""

from slurmlab.clients import proofs
from slurmlab.clients.showing import MANY_LOOKS
from slurmlab.clients.situations.model import situation
from slurmlab.clients.trial import Trial
from slurmlab.errors import LabError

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
    trial.show(
        "running tasks, and a folded row", proofs.state(trial.job_id, "PENDING"), looks=MANY_LOOKS
    )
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
    _await_folded_row(trial)
    trial.show("one task done, and the rest folded", proofs.state(trial.job_id, "PENDING"))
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
    trial.show("that task done, and the other running", proofs.state(trial.job_id, "COMPLETED"))
    trial.finish(ends=2)


@situation(
    "A right client fails the array if any task failed, and leaves none running.", needs=ARRAYS
)
def array_one_fails(trial: Trial) -> None:
    """Of 0-2, task 1 fails while the others run. They complete later."""
    trial.launch(array="0-2", ending='[ "$task" != 1 ]')
    trial.await_starts(3)
    # A client may give up at once, if it cancels the rest.
    trial.comes_to("had one task fail", "failed", ends=1)
    trial.gate.open(1)
    trial.await_accounting("FAILED", task=1)
    # The failure needs no proof, since no right answer can be given without it.
    trial.show("one task failed, and two running")
    trial.let_it_decide()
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
    trial.show(
        "one task done, and one PREEMPTED", proofs.state(trial.job_id, "PREEMPTED", "COMPLETING")
    )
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
    # An answer now is early, unless the client cancels the rest.
    trial.show("one task running, and one gone from the folded row")
    trial.gate.open()
    trial.await_end()
    if any(it.tasks == "2" for it in trial.records):
        raise LabError("the cancelled task has a record")


@situation(EVERY_TASK, needs=("arrays", "copies"), is_long=True)
def array_overlap(trial: Trial) -> None:
    """Two arrays of 32 tasks are watched at once. One task is left when the other 63 are done."""
    trial.launch(array="0-31", copies=2)
    trial.await_starts()
    _await_folded_row(trial)
    for job in trial.submitted:
        trial.expect(proofs.asked_about(job))
    trial.show("two arrays, both partly folded")
    straggler = f"{max(trial.watch.labels)}_[31]"
    trial.admin.must("scontrol", "hold", straggler)
    trial.gate.open()
    trial.until("63 tasks ran", lambda: len(trial.events.ends) == 63, 300)
    trial.show("63 tasks done, and one queued", proofs.state(max(trial.watch.labels), "PENDING"))
    trial.finish(ends=64)
    trial.admin.must("scontrol", "release", straggler)
