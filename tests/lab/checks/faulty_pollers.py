"""Two bugs of real clients, each put before the array that brings it out."""

import pytest

pytestmark = pytest.mark.scenario("array-states")


def first_row_poller(slurm, array_id):
    return slurm.must("sacct", "-XnP", "--format=State", f"--jobs={array_id}").splitlines()[0]


def wrong_id_poller(slurm, array_ids):
    """Takes %A for the array's id. For a task that has started, it is the task's own."""
    states = {array_id: [] for array_id in array_ids}
    jobs = ",".join(map(str, array_ids))
    for row in slurm.must("squeue", "-h", "--format=%A %T", f"--jobs={jobs}").splitlines():
        job_id, state = row.split()
        states[int(job_id)].append(state)
    return states


def test_first_row_poller_answers_with_150_tasks_to_go(slurm, gate):
    array = slurm.submit_array("0-150%4", gate.wait)
    gate.open(0)
    array.wait_for_tasks(COMPLETED=[0], RUNNING=range(1, 5), PENDING=range(5, 151))

    assert first_row_poller(slurm, array.id) == "COMPLETED"
    status = array.poll()
    assert not status.finished
    assert status.counts == {"completed": 1, "running": 4, "pending": 146}


def test_wrong_id_poller_crashes_on_two_arrays(slurm, gate):
    arrays = [slurm.submit_array("0-31%2", gate.wait) for _ in range(2)]
    for array in arrays:
        array.wait_for_tasks(RUNNING=[0, 1], PENDING=range(2, 32))

    with pytest.raises(KeyError):
        wrong_id_poller(slurm, [array.id for array in arrays])
    assert [array.poll().counts for array in arrays] == [{"running": 2, "pending": 30}] * 2
