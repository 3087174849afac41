"""Arrays held in each state that misleads pollers.

`wait_for_tasks` compares scontrol, squeue and sacct with what the tasks themselves recorded.
"""

import pytest

pytestmark = pytest.mark.scenario("array-states")


def verdict(status):
    return status.summary.value, "finished" if status.finished else "unfinished"


def squeue_rows(slurm, array):
    return slurm.must("squeue", "--noheader", "--format=%i", f"--jobs={array.id}").split()


@pytest.mark.portable(needs=("arrays", "accounting"), starts=3)
def test_throttle_lets_one_task_run_at_a_time(slurm, gate):
    """An array's throttle runs one task at a time, names itself as the reason, and starves none."""
    array = slurm.submit_array("0-2%1", gate.wait)

    array.wait_for_tasks(RUNNING=[0], PENDING=[1, 2])

    def waiting_for():
        return {it.reason for it in array.watch.records[array.id] if it.state == "PENDING"}

    slurm.wait_until("the throttle was the reason", lambda: waiting_for() == {"JobArrayTaskLimit"})
    gate.open()
    array.wait_for_tasks(COMPLETED=range(3))
    assert array.most_at_once() == 1


def test_first_task_done_while_others_run_and_wait(slurm, gate):
    """An array is still running although its first row reads COMPLETED, and keeps its throttle."""
    array = slurm.submit_array("0-7%2", gate.wait)
    array.wait_for_tasks(RUNNING=[0, 1], PENDING=range(2, 8))

    gate.open(0)

    array.wait_for_tasks(COMPLETED=[0], RUNNING=[1, 2], PENDING=range(3, 8))
    assert verdict(array.poll()) == ("running", "unfinished")
    assert f"{array.id}_[3-7%2]" in squeue_rows(slurm, array)
    gate.open()
    assert array.wait_for_poller().succeeded
    assert sorted(task for task, state in array.journal() if state == "COMPLETED") == [*range(8)]
    assert array.most_at_once() == 2
    array.wait_for_tasks(COMPLETED=range(8))


def test_some_done_and_the_rest_in_one_folded_row(slurm, gate):
    """An array is pending while a folded row waits, though all its other rows read COMPLETED."""
    array = slurm.submit_array("0-3%1", gate.wait)
    array.wait_for_tasks(RUNNING=[0], PENDING=[1, 2, 3])
    rest = f"{array.id}_[1-3]"
    slurm.must("scontrol", "hold", rest)
    # Otherwise the state below would last only until the scheduler's next pass.
    assert [it.tasks for it in array.records() if it.is_held] == ["1-3%1"], "the rest is not held"

    gate.open()

    array.wait_for_tasks(COMPLETED=[0], PENDING=[1, 2, 3])
    assert squeue_rows(slurm, array) == [f"{array.id}_[1-3%1]"]
    assert verdict(array.poll()) == ("pending", "unfinished")
    slurm.must("scontrol", "release", rest)
    array.wait_for_tasks(COMPLETED=range(4))
    assert array.poll().succeeded


def test_long_folded_row_is_read_whole(slurm, expected):
    """An array's gaps and strides make a row that squeue cuts by default, with no mark."""
    tasks = [1, 2, 4, 8, 16, 32, 64, 100, 128, 200, 256, 300, 305, 310, 315, 512]
    array = slurm.submit_array("1-2,4,8,16,32,64,100,128,200,256,300-315:5,512", "true", hold=True)

    if expected["sacct_prints_long_folded_rows_whole"]:
        array.wait_for_tasks(PENDING=tasks)
    else:
        array.wait_for_tasks(["scontrol", "squeue"], PENDING=tasks)
        sacct = ("env", "SLURM_BITSTR_LEN=0", "sacct", "-XnP", "-oJobID", f"-j{array.id}")
        assert "]" not in slurm.wait_until("sacct had a row", lambda: slurm.must(*sacct))

    assert array.poll().states == dict.fromkeys(tasks, "PENDING")
    (row,) = squeue_rows(slurm, array)
    assert row.startswith(f"{array.id}_[1-2,4,")
    assert "512" not in row.partition("_")[2], "squeue did not cut the row"
    array.cancel()
    assert verdict(array.wait_for_poller()) == ("cancelled", "finished")


def test_two_arrays_overlap(slurm, gate):
    """Two arrays of 32 share a partition. The last task to start gets the array's own id."""
    arrays = [slurm.submit_array("0-31%8", gate.wait) for _ in range(2)]
    for array in arrays:
        array.wait_for_tasks(RUNNING=range(8), PENDING=range(8, 32))

    for array in arrays:
        assert array.poll().counts == {"running": 8, "pending": 24}
        assert [record.tasks for record in array.records() if record.id == array.id] == ["8-31%8"]
    gate.open()

    for array in arrays:
        assert array.wait_for_poller().succeeded
        assert sorted(run.task for run in array.runs()) == [*range(32)]
        assert [run.task for run in array.runs() if run.job_id == array.id] == [31]
        array.wait_for_tasks(COMPLETED=range(32))


def test_one_task_fails(slurm, gate):
    """A task's failure does not end its array, and is not lost among later successes."""
    array = slurm.submit_array("0-2", f'[ "$SLURM_ARRAY_TASK_ID" != 1 ] || exit 3; {gate.wait}')

    array.wait_for_tasks(RUNNING=[0, 2], FAILED=[1])
    assert verdict(array.poll()) == ("running", "unfinished")

    gate.open()
    array.wait_for_tasks(COMPLETED=[0, 2], FAILED=[1])
    assert verdict(array.poll()) == ("failed", "finished")


def test_one_task_is_requeued(slurm, gate):
    """An array with a requeued task is not over until that task's second attempt is."""
    array = slurm.submit_array("0-1", gate.wait)
    gate.open(0)
    array.wait_for_tasks(COMPLETED=[0], RUNNING=[1])

    slurm.must("scontrol", "requeuehold", f"{array.id}_1")

    array.wait_for_tasks(["scontrol", "squeue"], COMPLETED=[0], PENDING=[1])
    assert verdict(array.poll()) == ("pending", "unfinished")
    gate.open()
    slurm.must("scontrol", "release", f"{array.id}_1")
    array.wait_for_tasks(COMPLETED=[0, 1])
    assert array.poll().succeeded
    assert [run.restart_count for run in array.runs() if run.task == 1] == [0, 1]


def test_one_task_is_cancelled_while_running(slurm, gate):
    """Accounting says who cancelled a running task, and its whole array counts as cancelled."""
    array = slurm.submit_array("0-2", gate.wait)
    array.wait_for_tasks(RUNNING=range(3))

    array.cancel_task(1)

    array.wait_for_tasks(RUNNING=[0, 2], CANCELLED=[1])
    gate.open()
    array.wait_for_tasks(COMPLETED=[0, 2], CANCELLED=[1])
    assert verdict(array.poll()) == ("cancelled", "finished")
    cancellers = {it.job: it.cancelled_by for it in array.attempts() if it.state == "CANCELLED"}
    assert cancellers == {f"{array.id}_1": int(slurm.must("id", "-u"))}


def test_one_task_is_cancelled_while_folded(slurm, gate, expected):
    """A task cancelled in a folded row leaves no record, so a poller needs the submitted ids."""
    array = slurm.submit_array("0-3%1", gate.wait)
    array.wait_for_tasks(RUNNING=[0], PENDING=[1, 2, 3])

    array.cancel_task(2)
    gate.open()

    array.wait_for_tasks(COMPLETED=[0, 1, 3], **expected["task_cancelled_while_folded"])
    assert verdict(array.wait_for_poller()) == ("cancelled", "finished")
    assert "can't vouch for missing tasks" in array.poll(with_ids=False).notes[0]


def test_before_accounting_has_a_row(slurm, faults):
    """An empty answer from sacct is neither success nor failure."""
    let_accounting_go_on = faults.hold_accounting()
    array = slurm.submit_array("0-2", "true", hold=True)

    array.wait_for_tasks(["scontrol", "squeue"], PENDING=range(3))

    assert array.sacct() == {}
    assert verdict(array.poll()) == ("pending", "unfinished")
    assert verdict(array.poll(with_ids=False)) == ("pending", "unfinished")
    let_accounting_go_on()
    array.release()
    array.wait_for_tasks(COMPLETED=range(3))


@pytest.mark.scenario("array-preempt")
@pytest.mark.parametrize("requeue", [True, False], ids=["requeued", "final"])
def test_one_task_is_preempted(slurm, gate, epilog, requeue):
    """In a preempted task's Epilog, only the controller can tell whether it will be requeued."""
    array = slurm.submit_array("0-1%1", gate.wait, nodelist="n1", exclusive=True, requeue=requeue)
    gate.open(0)
    array.wait_for_tasks(COMPLETED=[0], RUNNING=[1])
    epilog.hold()

    preemptor = slurm.submit(label="preemptor", partition="high", nodelist="n1", exclusive=True)

    array.wait_for_tasks(["scontrol", "squeue"], COMPLETED=[0], COMPLETING=[1])
    array.wait_for_tasks(["sacct"], COMPLETED=[0], PREEMPTED=[1])
    assert verdict(array.poll()) == ("running", "unfinished")
    epilog.release()
    preemptor.wait_for("COMPLETED")
    gate.open()
    assert array.wait_for_poller().summary == ("completed" if requeue else "cancelled")
    array.wait_for_tasks(
        **{"COMPLETED": [0, 1]} if requeue else {"COMPLETED": [0], "PREEMPTED": [1]}
    )


@pytest.mark.scenario("array-purged")
def test_after_the_controller_has_forgotten(slurm, clock):
    """Past MinJobAge squeue calls the id invalid, and accounting alone has the answer."""
    array = slurm.submit_array("0-2", '[ "$SLURM_ARRAY_TASK_ID" != 2 ]')
    array.wait_for_tasks(["sacct"], COMPLETED=[0, 1], FAILED=[2])

    with clock.fast_forward(step=10, limit=20):
        slurm.wait_until("the controller forgot the array", lambda: not array.squeue())

    assert "Invalid job id" in slurm.ask("scontrol", "show", "job", array.id).output
    status = array.wait_for_poller()
    assert verdict(status) == ("failed", "finished")
    assert status.states == {0: "COMPLETED", 1: "COMPLETED", 2: "FAILED"}
