"""Once every hold is off, each job ends as it would have without an upgrade."""

import pytest

pytestmark = pytest.mark.stage("finished")


@pytest.mark.parametrize(
    "name",
    [
        *("running", "two-node-step", "suspended", "reserved", "at-qos-limit"),
        *("pending", "held", "dependent", "over-qos-limit", "preemptor"),
    ],
)
def test_a_job_completes_after_one_start(upgrade, name):
    job = upgrade.job(name)

    assert job.wait_for("COMPLETED", restarts=0).exit_code == "0:0"
    assert len(job.runs()) == 1


def test_output_from_before_and_after_is_whole(upgrade):
    """A step's output is whole, though its srun is older than its nodes' slurmd."""
    job = upgrade.job("two-node-step")

    job.wait_for_end()

    assert sorted(job.output().splitlines()) == ["after 0", "after 1", "before", "before"]


def test_an_interactive_job_hands_its_output_and_status_to_srun(upgrade, slurm):
    job = upgrade.job("interactive")

    status = slurm.wait_until("srun ended", lambda: slurm.run("cat", f"{job.folder}/status").stdout)

    assert status.strip() == "14"
    assert job.has_printed("before")
    assert job.has_printed("after")
    assert job.wait_for("FAILED").exit_code == "14:0"


def test_a_requeued_job_runs_a_second_time(upgrade):
    job = upgrade.job("requeued")

    job.wait_for("COMPLETED", restarts=1)

    assert [it.restart_count for it in job.runs()] == [0, 1]


def test_an_array_runs_each_task_once(upgrade):
    array = upgrade.job("array")

    array.wait_for("COMPLETED", restarts=0)

    assert sorted(it.task for it in array.runs()) == list(range(8))
    assert array.most_at_once() <= 2


def test_accounting_has_each_attempt_once(upgrade):
    """Accounting has each attempt once, with its end and the state that the controller gave."""
    upgrade.workload.require("accounting")

    for job in upgrade.workload.jobs.values():
        rows, records = job.attempts(), job.records()
        assert len(rows) == sum(it.restarts + 1 for it in records), f"{job} has the rows {rows}"
        last = job.record()
        assert rows[-1].state == last.state, job
        assert last.state != "FAILED" or rows[-1].exit_code == last.exit_code, job


def test_there_is_no_runaway_job(upgrade, admin):
    """Accounting takes no job for unfinished that the controller does not know."""
    upgrade.workload.require("accounting")

    # With no answer on its input, sacctmgr mends nothing.
    answer = admin.run("sacctmgr", "show", "runawayjobs").output

    assert "No runaway jobs found" in answer
