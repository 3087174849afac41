"""Preemption of a job whose script is running."""

import re

import pytest

from slurmlab.cluster.cases import PreemptionPair
from slurmlab.core.errors import LabError

WHOLE_NODE = {"nodelist": "n1", "exclusive": True}
# A job that waits for one of these reasons has not tried to get the node.
HELD_BACK = re.compile(r"Limit|QOS|Assoc|Max|Held|BeginTime|Dependency|Partition[A-Z]")


def start_victim(slurm, script, **options):
    victim = slurm.submit(script, "victim", **WHOLE_NODE | options)
    victim.wait_for_start()
    victim.wait_for("RUNNING")
    return victim


def submit_preemptor(slurm, script="true", **options):
    return slurm.submit(script, "preemptor", **WHOLE_NODE | {"partition": "high"} | options)


def require_contest(contest, victim, preemptor):
    """A site's own rules may move either job, and the contest is then another one."""
    is_by_qos = contest.victim.get("qos") != contest.preemptor.get("qos")
    for job, options in ((victim, contest.victim), (preemptor, contest.preemptor)):
        for key in ("Partition", "QOS") if is_by_qos else ("Partition",):
            asked, found = options.get(key.lower()), job.record().fields[key]
            if asked and found.lower() != str(asked).lower():
                pytest.skip(f"the site's rules gave job {job.id} the {key} {found}, not {asked}")


@pytest.mark.scenario("preempt-cancel")
@pytest.mark.portable("contests", needs=("accounting",), mode="CANCEL", jobs=2, starts=2)
def test_higher_tier_cancels_lower(slurm, gate, contest):
    """The victim ends PREEMPTED, even one that could be requeued, and the preemptor runs."""
    victim = start_victim(slurm, gate.wait, requeue=True, **contest.victim)

    preemptor = submit_preemptor(slurm, **contest.preemptor)
    require_contest(contest, victim, preemptor)

    victim.wait_for("PREEMPTED", restarts=0)
    preemptor.wait_for("COMPLETED")
    assert [attempt.state for attempt in victim.attempts()] == ["PREEMPTED"]
    assert [run.node for run in preemptor.runs()] == [contest.node]


@pytest.mark.scenario("preempt-cancel")
@pytest.mark.parametrize(
    ("partition", "rival_partition"),
    [("low", "peer"), ("protected", "high")],
    ids=["equal-tier", "mode-off"],
)
def test_job_is_not_preempted(slurm, gate, partition, rival_partition):
    """An equal tier preempts nothing, and nothing preempts a partition with PreemptMode=OFF."""
    contest = PreemptionPair("n1", {"partition": partition}, {"partition": rival_partition})

    assert_not_preempted(slurm, gate, contest)


@pytest.mark.portable("contests", mode="OFF", on=("twin",))
def test_partition_is_not_preempted(slurm, gate, contest):
    """Where tiers, QOS or modes do not allow it, the second job waits for the first."""
    assert_not_preempted(slurm, gate, contest)


def assert_still_waits(slurm, victim, rival):
    slurm.let_scheduler_pass()

    record, waiting = victim.record(), rival.record()
    # During a GraceTime, only its PreemptTime shows that a job was chosen.
    untouched = (record.state, record.restarts, record.time("PreemptTime"))
    assert untouched == ("RUNNING", 0, None), "it was preempted"
    assert waiting.state == "PENDING"
    if HELD_BACK.search(waiting.reason):
        raise LabError(f"the second job never tried for the node. It waits for {waiting.reason}")


def assert_not_preempted(slurm, gate, contest):
    victim = start_victim(slurm, gate.wait, **contest.victim)
    rival = submit_preemptor(slurm, **contest.preemptor)
    require_contest(contest, victim, rival)

    assert_still_waits(slurm, victim, rival)
    gate.open()
    victim.wait_for("COMPLETED", restarts=0)
    rival.wait_for("COMPLETED")


@pytest.mark.scenario("preempt-requeue")
@pytest.mark.portable("contests", needs=("accounting",), mode="REQUEUE", jobs=2, starts=3)
def test_requeued_victim_finishes_afterwards(slurm, gate, new_gate, contest):
    """The victim goes back into the queue, and starts over once the preemptor has ended."""
    preemptor_gate = new_gate()
    victim = start_victim(slurm, gate.wait, requeue=True, **contest.victim)

    preemptor = submit_preemptor(slurm, preemptor_gate.wait, **contest.preemptor)
    require_contest(contest, victim, preemptor)

    victim.wait_for("PENDING", restarts=1)
    preemptor.wait_for_start()
    gate.open()
    preemptor_gate.open()
    preemptor.wait_for("COMPLETED")
    victim.wait_for("COMPLETED", restarts=1)
    assert [attempt.state for attempt in victim.attempts()] == ["PREEMPTED", "COMPLETED"]
    assert [run.restart_count for run in victim.runs()] == [0, 1]


@pytest.mark.scenario("preempt-requeue")
def test_requeued_victim_moves_to_a_free_node(slurm, gate, new_gate):
    """A victim that is not tied to its node comes back elsewhere, while the preemptor runs."""
    preemptor_gate = new_gate()
    victim = start_victim(slurm, gate.wait, requeue=True, nodelist=None)
    first_node = victim.runs()[0].node

    preemptor = submit_preemptor(slurm, preemptor_gate.wait, nodelist=first_node)

    assert preemptor.wait_for_start().node == first_node
    assert victim.wait_for_start(runs=2).node != first_node
    gate.open()
    victim.wait_for("COMPLETED", restarts=1)
    preemptor_gate.open()
    preemptor.wait_for("COMPLETED")


@pytest.mark.scenario("preempt-requeue")
def test_victim_that_may_not_requeue_is_cancelled(slurm, gate):
    """Under --no-requeue, PreemptMode=REQUEUE ends the victim instead of requeueing it."""
    victim = start_victim(slurm, gate.wait, requeue=False)

    preemptor = submit_preemptor(slurm)

    victim.wait_for("PREEMPTED", restarts=0)
    preemptor.wait_for("COMPLETED")
    assert [attempt.state for attempt in victim.attempts()] == ["PREEMPTED"]


@pytest.mark.scenario("preempt-suspend")
@pytest.mark.portable("contests", mode="SUSPEND", on=("lab", "twin"))
def test_suspended_victim_resumes(slurm, hosts, gate, new_gate, contest):
    """A suspended victim's processes are stopped, and then go on from where they were."""
    preemptor_gate = new_gate()
    node = slurm.node(contest.node).fields
    # Both jobs must fit into the node's memory.
    memory = min(100, int(node["RealMemory"]) // 2) or None
    every_core = {"exclusive": False, "ntasks": node["CPUTot"], "mem": memory}
    victim = start_victim(slurm, f'echo "pid $$"; {gate.wait}', **every_core, **contest.victim)
    victim.wait_for_output("pid ")
    process_state = f"ps -o stat= -p {victim.output().split()[1]}"

    preemptor = submit_preemptor(slurm, preemptor_gate.wait, **every_core, **contest.preemptor)
    require_contest(contest, victim, preemptor)

    victim.wait_for("SUSPENDED", restarts=0)
    preemptor.wait_for_start()
    host = hosts[node["NodeHostName"]]
    victim.wait_until("stop", lambda _: host.check_output(process_state).startswith("T"))
    preemptor_gate.open()
    preemptor.wait_for("COMPLETED")
    victim.wait_for("RUNNING")
    gate.open()
    victim.wait_for("COMPLETED", restarts=0)
    assert [attempt.state for attempt in victim.attempts()] == ["COMPLETED"]
    assert len(victim.runs()) == 1


@pytest.mark.scenario("preempt-qos")
def test_qos_preempts_the_qos_it_names(slurm, gate):
    """A job of the QOS urgent ends one of the QOS normal, in the same partition. A peer can't."""
    victim = start_victim(slurm, gate.wait)
    peer = submit_preemptor(slurm, partition=None)
    assert_still_waits(slurm, victim, peer)

    preemptor = submit_preemptor(slurm, partition=None, qos="urgent")

    victim.wait_for("PREEMPTED", restarts=0)
    preemptor.wait_for("COMPLETED")
    peer.wait_for("COMPLETED")
    assert [attempt.state for attempt in victim.attempts()] == ["PREEMPTED"]


@pytest.mark.scenario("preempt-exempt")
def test_job_is_safe_inside_its_exempt_time(slurm, gate, clock):
    """A preemptor waits until the victim has run for PreemptExemptTime, and then takes over."""
    exempt_seconds = 12
    victim = start_victim(slurm, gate.wait)
    started = victim.record().time("StartTime")

    preemptor = submit_preemptor(slurm)

    preemptor.wait_until(
        "get the scheduler's attention", lambda it: it.reason == "Resources" or it.nodes
    )
    first_chance = clock.now().timestamp() - started
    # The scheduler has a pass here, with which a shorter exempt time would show.
    clock.advance_to(started + exempt_seconds - 2)
    # With Slurm's own sched_interval, the next chance may come a minute after the exempt time.
    preempted = victim.wait_for("PREEMPTED", timeout=120)
    assert preempted.time("EndTime") - started >= exempt_seconds, "it was preempted too soon"
    if first_chance >= exempt_seconds - 1:
        raise LabError("no scheduler was seen to try the preemptor inside the exempt time")
    preemptor.wait_for("COMPLETED")


# A script and a task that both note each signal with its time, and outlast all but SIGKILL.
NOTE_SIGNALS = """
for signal in CONT TERM; do trap "echo $who $signal \\$EPOCHSECONDS" $signal; done
"""
STUBBORN_JOB = f"""
who=script; {NOTE_SIGNALS}
srun bash -c 'who=task; {NOTE_SIGNALS} echo ready; GATE' &
GATE
"""


@pytest.mark.scenario("preempt-grace")
def test_grace_time_warns_and_then_kills(slurm, gate, clock):
    """In a grace time, tasks get SIGCONT and SIGTERM at once, and the script only at its end."""
    victim = start_victim(slurm, STUBBORN_JOB.replace("GATE", gate.wait), time=10)
    victim.wait_for_output("ready")

    preemptor = submit_preemptor(slurm)

    chosen = victim.wait_for_preemption()
    end = chosen.time("EndTime")
    assert end - chosen.time("PreemptTime") == 6, "EndTime is not GraceTime after PreemptTime"
    victim.wait_until("note its warning", lambda it: it.is_final or "task TERM" in victim.output())
    clock.advance_to(end - 2)
    # Slurm tries a preemptor again only after KillWait and MessageTimeout.
    with clock.fast_forward(step=12, limit=12):
        victim.wait_for("PREEMPTED")
    preemptor.wait_for("COMPLETED")
    lines = [line.split() for line in victim.output().splitlines()]
    signals = [line for line in lines if line[0] in ("script", "task")]
    warnings = {(who, signal) for who, signal, time in signals if int(time) < end}
    terminated = {who for who, signal, time in signals if signal == "TERM" and int(time) >= end}
    if len(warnings) < 2 or len(terminated) < 2:
        slurm.watch.require_no_stall("a signal", within=60)
    assert warnings == {("task", "CONT"), ("task", "TERM")}
    assert terminated == {"script", "task"}, "it did not live to the end of its grace"
    assert preemptor.record().time("StartTime") >= end
