"""Nodes and daemons that go away, and come back."""

import contextlib

import pytest

# Slurm tries a silent node several times before it gives up on it, and then only now and then.
NOTICE_SECONDS = 150


def slurmd_timeout(slurm):
    return max(1, int(slurm.config()["SlurmdTimeout"].split()[0]))


def await_loss(slurm, clock, job):
    """Slurm gives a node up only at the ping after one that it missed beyond SlurmdTimeout."""
    timeout = slurmd_timeout(slurm)
    with clock.fast_forward(step=timeout, limit=4 * timeout):
        job.wait_until("lose its node", lambda it: it.restarts or it.is_final, NOTICE_SECONDS)


@contextlib.contextmanager
def time_to_spare(admin, job):
    """A site may take longer to notice a dead node than it lets this job run."""
    record, minutes = job.record(), 5 + 4 * slurmd_timeout(admin) // 60
    end = record.time("EndTime")
    if end is None or end - record.time("StartTime") >= 60 * minutes:
        yield
        return
    change = ("scontrol", "update", f"JobId={job.id}")
    if not (done := admin.ask(*change, f"TimeLimit={minutes}")).ok:
        pytest.skip(f"no job may run for long enough to outlast SlurmdTimeout: {done.output}")
    yield
    admin.ask(*change, f"TimeLimit={record.fields['TimeLimit']}")


@pytest.mark.scenario("fault-node")
@pytest.mark.portable(needs=("two nodes", "SlurmdTimeout"), on=("lab", "twin"))
def test_job_of_a_dead_node_is_requeued(slurm, admin, gate, faults, clock):
    """A dead node goes DOWN, and its job starts over on another."""
    job = slurm.submit(gate.wait, requeue=True)
    dead = job.wait_for_start().node

    with time_to_spare(admin, job):
        faults.kill_node(dead)
        await_loss(slurm, clock, job)

    gate.open()
    job.wait_for("COMPLETED", restarts=1, timeout=NOTICE_SECONDS)
    first, second = job.attempts()
    assert (first.state, second.state) == ("NODE_FAIL", "COMPLETED")
    assert first.node == dead != second.node == job.runs()[1].node
    assert slurm.node(dead).down


@pytest.mark.scenario("fault-node")
def test_job_of_a_dead_node_fails_without_requeue(slurm, gate, faults, clock):
    """Under --no-requeue, the job of a dead node ends NODE_FAIL."""
    job = slurm.submit(gate.wait, requeue=False)

    faults.kill_node(job.wait_for_start().node)

    await_loss(slurm, clock, job)
    job.wait_for("NODE_FAIL", restarts=0)
    assert [attempt.state for attempt in job.attempts()] == ["NODE_FAIL"]
    assert len(job.runs()) == 1


@pytest.mark.scenario("fault-node")
def test_node_that_was_cut_off_returns_to_service(slurm, hosts, gate, faults, clock):
    """A node that was cut off returns to service, and only then is its lost job killed."""
    lost = slurm.submit(gate.wait, "lost", nodelist="n2", requeue=False)
    lost.wait_for_start()

    def script_runs():
        return hosts["n2"].run("pgrep -u alice -f %s", f"{lost.folder}/script").succeeded

    reconnect = faults.cut_off("n2")

    await_loss(slurm, clock, lost)
    lost.wait_for("NODE_FAIL")
    assert slurm.node("n2").down
    assert script_runs()
    reconnect()
    # A node that is DOWN is asked again only at every twentieth ping.
    with clock.fast_forward(step=4, limit=100):
        slurm.wait_for_node("n2", "IDLE", timeout=NOTICE_SECONDS)
    slurm.wait_until("the lost job's script was killed", lambda: not script_runs(), NOTICE_SECONDS)
    slurm.submit(label="next", nodelist="n2").wait_for("COMPLETED")


@pytest.mark.scenario("fault-controller")
def test_controller_restart_loses_no_job(slurm, gate, new_gate, faults):
    """A restarted controller starts no job twice, keeps the queue's order, and reuses no id."""
    whole_node = {"nodelist": "n1", "exclusive": True}
    running = slurm.submit(gate.wait, "running", **whole_node)
    running.wait_for_start()
    queued_gate = new_gate()
    queued = slurm.submit(queued_gate.wait, "queued", **whole_node)
    behind = slurm.submit(label="behind", **whole_node)
    held = slurm.submit(label="held", hold=True)

    restart = faults.stop("slurmctld")
    restart()

    assert [job.record().state for job in (running, queued)] == ["RUNNING", "PENDING"]
    assert held.record().is_held
    later = slurm.submit(label="later")
    assert later.id > held.id
    gate.open()
    queued.wait_for_start()
    assert behind.runs() == [], "the queue changed its order"
    queued_gate.open()
    held.release()
    for job in (running, queued, behind, held, later):
        job.wait_for("COMPLETED", restarts=0)
        assert len(job.runs()) == 1


@pytest.mark.scenario("fault-accounting")
def test_accounting_catches_up_after_an_outage(slurm, gate, faults, clock):
    """Jobs go on without slurmdbd, and their records arrive once it is back."""
    across = slurm.submit(gate.wait, "across")
    across.wait_for_start()

    restart = faults.stop("slurmdbd")
    during = slurm.submit("exit 3", "during")
    gate.open()
    across.wait_for("COMPLETED")
    during.wait_for("FAILED")
    assert not slurm.run("sacct").ok
    restart()

    # The controller rests for ten seconds after each attempt to reach slurmdbd.
    with clock.fast_forward(step=11, limit=22):
        rows = [(it.state, it.exit_code) for job in (across, during) for it in job.attempts()]
    assert rows == [("COMPLETED", "0:0"), ("FAILED", "3:0")]
