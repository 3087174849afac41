"""More of those calls, each with a scenario of its own. The run sets a long bf_interval."""

import shlex
import time

import pytest


@pytest.mark.scenario("sched-backfill")
def test_backfill_has_looked_once_the_schedulers_have_passed(slurm, gate):
    slurm.submit(gate.wait, time=30, exclusive=True, nodelist="n1").wait_for_start()
    slurm.submit(time=30, exclusive=True, nodes=2).wait_for("PENDING", reason="Resources")

    for _ in range(2):
        # The second comes right after a cycle, and so has a whole interval to wait.
        short = slurm.submit(time=5, exclusive=True)
        slurm.let_scheduler_pass()
        assert short.record().state != "PENDING"
        short.wait_for("COMPLETED")


@pytest.mark.scenario("sched-backfill")
def test_backfill_is_not_waited_for_with_nothing_to_look_at(slurm):
    held = slurm.submit(hold=True)
    slurm.submit(dependency=f"afterok:{held.id}")
    began = time.monotonic()

    slurm.let_scheduler_pass()

    assert time.monotonic() - began < 20


@pytest.mark.scenario("array-purged")
def test_a_task_that_was_purged_unseen_still_counts(slurm_lab):
    gate = slurm_lab.gate()
    script = f'[ "$SLURM_ARRAY_TASK_ID" != 0 ] || exit 3; {gate.wait}'
    words = ("--parsable", "-o/dev/null", "--array=0-1", "--wrap", f"bash -c {shlex.quote(script)}")
    job_id = slurm_lab.slurm.must("sbatch", *words).strip()
    listed = ("squeue", "--noheader", "--states=all", "--format=%i")
    slurm_lab.slurm.wait_until(
        "task 0 was purged", lambda: slurm_lab.slurm.must(*listed).split() == [f"{job_id}_1"]
    )
    job = slurm_lab.job(job_id)

    gate.open()

    ended = job.wait_for_end()
    assert (ended.tasks, ended.state, ended.exit_code) == ("0", "FAILED", "3:0")


@pytest.mark.scenario("preempt-suspend")
def test_one_task_of_an_array_can_be_preempted(slurm_lab):
    array = slurm_lab.submit(slurm_lab.gate().wait, array="0-1%1", ntasks=2, mem=100)

    slurm_lab.preempt(array).wait_for("COMPLETED")

    assert [it.tasks for it in array.records() if it.time("SuspendTime")] == ["0"]
