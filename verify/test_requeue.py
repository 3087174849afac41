"""Requeueing: after a script of the site fails, on request, and by exit code."""

import re

import pytest

HELD_REASON = "launch_failed_requeued_held"


@pytest.mark.scenario("requeue-prolog")
def test_pinned_job_retries_on_its_resumed_node(slurm, admin, prolog, clock):
    """A job tied to the node that its Prolog drained waits, unheld, and runs after a resume."""
    prolog.fail(attempts=1)
    job = slurm.submit(nodelist="n1", requeue=True)

    requeued = job.wait_for("PENDING", restarts=1)

    assert requeued.priority != 0, "the requeued job is held"
    assert requeued.reason != HELD_REASON
    assert slurm.wait_for_node("n1", "DRAIN").reason == "Prolog error"
    clock.advance_to(requeued.time("EligibleTime") or 0)
    slurm.wait_until(
        "the scheduler turned the job away for want of its node",
        lambda: re.search("ReqNodeNotAvail|DRAINED", job.record().reason) or job.runs(),
    )
    assert job.runs() == [], "it ran on the drained node"

    admin.resume("n1")
    job.wait_for("COMPLETED", restarts=1)

    assert prolog.hosts(job) == ["n1", "n1"]
    assert [(run.node, run.restart_count) for run in job.runs()] == [("n1", 1)]


@pytest.mark.scenario("requeue-prolog")
@pytest.mark.portable(needs=("no hold", "two nodes"), on=("lab", "twin"))
def test_retry_moves_to_another_node(slurm, prolog):
    """A job whose Prolog fails once runs elsewhere, with no admin's help."""
    prolog.fail(attempts=1)
    job = slurm.submit(requeue=True)

    job.wait_for("COMPLETED", restarts=1)

    first, second = job.attempts()
    assert (first.state, second.state) == ("REQUEUED", "COMPLETED")
    assert second.node != first.node
    assert [run.node for run in job.runs()] == [second.node]
    assert slurm.node(first.node).drained


@pytest.mark.scenario("requeue-prolog")
def test_prolog_failure_ends_a_job_that_may_not_requeue(slurm, prolog, expected):
    """Under --no-requeue, a failed Prolog ends the job, whose script never runs."""
    should = expected["prolog_failure_without_requeue"]
    prolog.fail(attempts=1)
    job = slurm.submit(nodelist="n1", requeue=False)

    job.wait_for(should["state"], restarts=0)

    (attempt,) = job.attempts()
    assert (attempt.state, attempt.cancelled_by) == (should["state"], should["cancelled_by"])
    assert attempt.exit_code == should["exit_code"]
    assert job.runs() == []
    slurm.wait_for_node("n1", "DRAIN")


@pytest.mark.scenario("requeue-prolog-held")
@pytest.mark.portable(needs=("hold", "two nodes"), on=("lab", "twin"))
def test_prolog_failure_holds_the_job_by_default(slurm, admin, prolog):
    """Without nohold_on_prolog_fail, a failed Prolog holds the job until it is released."""
    prolog.fail(attempts=1)
    job = slurm.submit(requeue=True)

    requeued = job.wait_for("PENDING", restarts=1)

    assert requeued.priority == 0, "the requeued job is not held"
    assert requeued.reason == HELD_REASON
    assert job.runs() == []

    admin.must("scontrol", "release", job.id)
    job.wait_for("COMPLETED", restarts=1)

    assert [run.restart_count for run in job.runs()] == [1]


@pytest.mark.scenario("requeue-controller-prolog")
def test_controller_prolog_failure_requeues_and_drains_nothing(slurm, controller_prolog, expected):
    """A job whose PrologSlurmctld fails once is tried again, and no node is blamed."""
    controller_prolog.fail(attempts=1)
    job = slurm.submit(requeue=True)

    if expected["retry_after_controller_prolog_failure"] == "runs":
        job.wait_for("COMPLETED", restarts=1)
        assert [run.restart_count for run in job.runs()] == [1]
    else:
        job.wait_for("PENDING", restarts=2)
        job.cancel()
        job.wait_for("CANCELLED")
        assert job.runs() == []

    assert controller_prolog.hosts(job)[:2] == ["ctl", "ctl"]
    assert [node.name for node in slurm.nodes() if node.drained] == []


@pytest.mark.scenario("requeue-epilog")
def test_epilog_failure_drains_the_node_and_spares_the_job(slurm, epilog):
    """A failed Epilog drains the node, and its job completes and is not run again."""
    epilog.fail(attempts=1)
    job = slurm.submit(nodelist="n1", requeue=True)

    job.wait_for("COMPLETED", restarts=0)

    assert epilog.hosts(job) == ["n1"], "the Epilog did not run"
    assert slurm.wait_for_node("n1", "DRAIN").reason == "Epilog error"
    assert [attempt.state for attempt in job.attempts()] == ["COMPLETED"]
    assert len(job.runs()) == 1


@pytest.mark.scenario("requeue-exit")
@pytest.mark.portable(needs=("requeue", "accounting"), starts=2)
def test_scontrol_requeue_runs_the_script_again(slurm, gate):
    """After scontrol requeue the script starts over and knows it, and both attempts are kept."""
    job = slurm.submit(gate.wait)
    job.wait_for_start()

    job.requeue()
    job.wait_for_start(runs=2)
    gate.open()

    job.wait_for("COMPLETED", restarts=1)
    assert [run.restart_count for run in job.runs()] == [0, 1]
    assert [attempt.state for attempt in job.attempts()] == ["REQUEUED", "COMPLETED"]


@pytest.mark.scenario("requeue-exit")
def test_requeue_exit_retries_by_itself(slurm):
    """An exit code in RequeueExit requeues the job each time that it is returned."""
    job = slurm.submit('[ "$SLURM_RESTART_COUNT" = 2 ] || exit 42')

    job.wait_for("COMPLETED", restarts=2)

    assert [run.restart_count for run in job.runs()] == [0, 1, 2]
    assert [it.state for it in job.attempts()] == ["REQUEUED", "REQUEUED", "COMPLETED"]


@pytest.mark.scenario("requeue-exit")
def test_requeue_exit_hold_waits_for_a_release(slurm):
    """An exit code in RequeueExitHold parks the job as SPECIAL_EXIT."""
    job = slurm.submit('[ "$SLURM_RESTART_COUNT" = 1 ] || exit 43')

    assert job.wait_for("SPECIAL_EXIT", restarts=1).is_held

    job.release()
    job.wait_for("COMPLETED", restarts=1)
    assert [run.restart_count for run in job.runs()] == [0, 1]
    assert [attempt.state for attempt in job.attempts()] == ["REQUEUED", "COMPLETED"]


@pytest.mark.scenario("requeue-exit")
@pytest.mark.portable(needs=("exit 44", "accounting"))
def test_other_exit_codes_fail_the_job(slurm):
    """An exit code in neither list is an ordinary failure."""
    job = slurm.submit("exit 44")

    assert job.wait_for("FAILED", restarts=0).exit_code == "44:0"

    assert [(it.state, it.exit_code) for it in job.attempts()] == [("FAILED", "44:0")]


@pytest.mark.scenario("requeue-exit")
@pytest.mark.portable(needs=("accounting",))
def test_cancelled_job_stays_cancelled(slurm, gate):
    """scancel ends a running job for good, and accounting says who did it."""
    job = slurm.submit(gate.wait)
    job.wait_for_start()

    job.cancel()

    job.wait_for("CANCELLED", restarts=0)
    owner = int(slurm.must("id", "-u"))
    assert [(it.state, it.cancelled_by) for it in job.attempts()] == [("CANCELLED", owner)]
    assert len(job.runs()) == 1
