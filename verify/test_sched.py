"""Scheduler parameters, limits and resources."""

import pytest


def block_a_large_job(slurm, gate):
    """One of two nodes is busy for up to 30 minutes, and a job that needs both waits."""
    running = slurm.submit(gate.wait, "running", time=30, exclusive=True, nodelist="n1")
    running.wait_for_start()
    large = slurm.submit(label="large", time=30, exclusive=True, nodes=2)
    large.wait_for("PENDING", reason="Resources")
    return running, large


def wait_for_all(*jobs):
    return [job.wait_for("COMPLETED") for job in jobs]


@pytest.mark.scenario("sched-backfill")
def test_backfill_starts_a_short_job_without_delaying_a_large_one(slurm, gate, new_gate):
    """Backfill lets a job that fits the gap jump the queue, and not one that would outlast it."""
    short_gate = new_gate()
    running, large = block_a_large_job(slurm, gate)
    long = slurm.submit(label="long", time=120, exclusive=True)
    slurm.let_scheduler_pass()
    assert long.record().state == "PENDING", "a job that would delay the large one started"

    short = slurm.submit(short_gate.wait, "short", time=5, exclusive=True)

    short.wait_for_start()
    planned = large.wait_until("get a planned start", lambda record: record.time("StartTime"))
    assert planned.time("StartTime") == running.record().time("EndTime")
    assert short.record().time("EndTime") <= planned.time("StartTime")
    short_gate.open()
    gate.open()
    *_, large_end, long_end = wait_for_all(running, short, large, long)
    assert long_end.time("StartTime") >= large_end.time("EndTime")


@pytest.mark.scenario("sched-builtin")
def test_builtin_scheduler_leaves_the_gap_empty(slurm, gate):
    """Under sched/builtin, a short job waits behind a large one, beside an idle node."""
    running, large = block_a_large_job(slurm, gate)
    short = slurm.submit(label="short", time=5, exclusive=True)

    slurm.let_scheduler_pass()

    assert short.record().state == "PENDING", "the short job jumped the queue"
    assert slurm.node("n2").idle
    gate.open()
    _, large_end, short_end = wait_for_all(running, large, short)
    assert short_end.time("StartTime") >= large_end.time("EndTime")


@pytest.mark.scenario("sched-dependency")
@pytest.mark.portable(jobs=2, starts=2)
def test_dependency_waits_for_success(slurm, gate):
    """afterok holds a job back while there is room for it, and frees it afterwards."""
    first = slurm.submit(gate.wait, "first")
    second = slurm.submit(label="second", dependency=f"afterok:{first.id}")
    first.wait_for_start()

    slurm.let_scheduler_pass()

    second.wait_for("PENDING", reason="Dependency")
    gate.open()
    first_end, second_end = wait_for_all(first, second)
    assert second_end.time("StartTime") >= first_end.time("EndTime")


@pytest.mark.scenario("sched-dependency")
def test_dependency_on_a_failed_job_stays_queued(slurm, gate):
    """afternotok runs after the failure, and afterok waits for ever unless somebody cancels it."""
    first = slurm.submit(f"{gate.wait}; false", "first")
    on_success = slurm.submit(label="on-success", dependency=f"afterok:{first.id}")
    on_failure = slurm.submit(label="on-failure", dependency=f"afternotok:{first.id}")
    first.wait_for_start()
    slurm.let_scheduler_pass()
    on_failure.wait_for("PENDING", reason="Dependency")

    gate.open()

    on_failure.wait_for("COMPLETED")
    on_success.wait_for("PENDING", reason="DependencyNeverSatisfied")
    on_success.cancel()
    on_success.wait_for("CANCELLED")
    assert on_success.runs() == []


@pytest.mark.scenario("sched-kill-invalid")
def test_kill_invalid_depend_cancels_the_waiting_job(slurm, gate):
    """With kill_invalid_depend, Slurm cancels a job whose dependency has failed."""
    first = slurm.submit(f"{gate.wait}; false", "first")
    on_success = slurm.submit(label="on-success", dependency=f"afterok:{first.id}")
    first.wait_for_start()
    on_success.wait_for("PENDING", reason="Dependency")

    gate.open()

    on_success.wait_for("CANCELLED")
    first.wait_for("FAILED")
    assert on_success.runs() == []


@pytest.mark.scenario("sched-limits")
@pytest.mark.parametrize(
    ("second_user", "options", "reason"),
    [
        ("carol", {"account": "trial"}, "AssocGrpJobsLimit"),
        ("alice", {"qos": "single"}, "QOSMaxJobsPerUserLimit"),
    ],
    ids=["account", "qos"],
)
def test_job_limit_keeps_the_second_job_pending(slurm_as, gate, second_user, options, reason):
    """A limit on jobs keeps the second one pending, for that reason, until the first has ended."""
    first = slurm_as("alice").submit(gate.wait, "first", **options)
    first.wait_for_start()

    second = slurm_as(second_user).submit(label="second", **options)

    second.wait_for("PENDING", reason=reason)
    gate.open()
    wait_for_all(first, second)


@pytest.mark.scenario("sched-limits")
def test_wall_limit_of_a_qos_keeps_a_job_pending(slurm):
    """A job over its QOS's wall limit is accepted, and waits until its time limit is lowered."""
    job = slurm.submit(qos="brief", time=6)

    job.wait_for("PENDING", reason="QOSMaxWallDurationPerJobLimit")

    slurm.must("scontrol", "update", f"JobId={job.id}", "TimeLimit=5")
    job.wait_for("COMPLETED")


@pytest.mark.scenario("sched-limits")
def test_user_without_an_account_is_refused(slurm_as):
    """A user who can log in, but has no association, can't submit a job."""
    assert "Invalid account" in slurm_as("bob").refusal()


@pytest.mark.scenario("sched-reservation")
def test_reservation_keeps_its_node_for_its_user(slurm, slurm_as):
    """Other users can neither ask for a reservation nor get its idle node."""
    assert "Access denied to requested reservation" in slurm.refusal(reservation="course")
    outsider = slurm.submit(label="outsider", nodelist="n2", time=5)

    insider = slurm_as("bob").submit(label="insider", reservation="course", time=5)

    assert insider.wait_for("COMPLETED").nodes == ["n2"]
    slurm.let_scheduler_pass()
    waiting = outsider.record()
    assert waiting.state == "PENDING", "an outsider got the reserved node"
    assert waiting.reason.startswith("ReqNodeNotAvail")
    outsider.cancel()
    outsider.wait_for("CANCELLED")


@pytest.mark.scenario("sched-time-limit")
def test_time_limit_warns_and_then_ends_the_job(slurm, gate, clock):
    """A time limit ends its job, and --signal comes early, since Slurm looks only every 30 s."""
    script = f"trap 'echo warned at $EPOCHSECONDS' USR1; echo ready; {gate.wait}"
    job = slurm.submit(script, time=1, signal="B:USR1@10")
    job.wait_for_output("ready")
    limit = job.record().time("EndTime")

    with clock.fast_forward(step=30, limit=30):
        job.wait_until("get warned", lambda it: it.is_final or "warned" in job.output(), 130)
    with clock.fast_forward(step=10, limit=60):
        ended = job.wait_for("TIMEOUT", timeout=130)

    lines = job.output().splitlines()
    warnings = [int(it.split()[-1]) for it in lines if it.startswith("warned at ")]
    if not warnings or warnings[0] >= limit:
        slurm.watch.require_no_stall("the warning", within=130)
        pytest.fail(f"it was not warned before its limit at {limit}. It printed: {lines}")
    assert "DUE TO TIME LIMIT" in lines[-1]
    assert ended.time("EndTime") >= limit
    assert [attempt.state for attempt in job.attempts()] == ["TIMEOUT"]


@pytest.mark.scenario("sched-gpu")
def test_jobs_get_different_gpus_and_a_third_waits(slurm, gate):
    """Two jobs get different GPUs, and a third waits for one although cores are free."""
    one_gpu = {"gres": "gpu:1", "nodelist": "n1", "mem": 100}
    script = f'echo "gpu $CUDA_VISIBLE_DEVICES"; {gate.wait}'
    pair = [slurm.submit(script, **one_gpu) for _ in range(2)]
    for job in pair:
        job.wait_for_output("gpu")

    third = slurm.submit(script, **one_gpu)

    assert sorted(job.output() for job in pair) == ["gpu 0\n", "gpu 1\n"]
    third.wait_for("PENDING", reason="Resources")
    gate.open()
    wait_for_all(*pair, third)
    assert third.output() in ("gpu 0\n", "gpu 1\n")
