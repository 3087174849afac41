"""Checks that use the clock. test_clock.py runs them."""

import datetime
import math
import os
import random
import re
import shlex
import time

import pytest

from slurmlab.core.errors import InputError

DAY = 86400


def test_a_limit_of_two_days_is_reached_and_not_before(slurm, gate, clock):
    job = slurm.submit(gate.wait, time="2-0")
    job.wait_for_start()

    clock.advance(hours=47)
    assert job.record().state == "RUNNING"
    clock.advance(hours=2)

    assert job.record().state in ("COMPLETING", "TIMEOUT"), "Slurm had not caught up"
    job.wait_for("TIMEOUT")
    (attempt,) = job.attempts()
    assert attempt.end - attempt.start >= 2 * DAY


def test_an_ended_job_is_purged_by_the_time_that_advance_returns(slurm, clock):
    job = slurm.submit()
    job.wait_for("COMPLETED")

    clock.advance(minutes=10)

    assert "Invalid job id" in slurm.ask("scontrol", "show", "job", job.id).output


def test_daemons_commands_and_jobs_agree(slurm, hosts, gate, clock, controller_log):
    early = slurm.submit(f"{gate.wait}; echo $EPOCHSECONDS $(env -i /bin/date +%s)")
    early.wait_for_start()

    clock.advance(days=3)

    gate.open()
    program = (
        "import threading, time; time.sleep(.1); threading.Event().wait(.1); print(time.time())"
    )
    late = slurm.submit(f"srun python3 -c '{program}'")
    ends = [it.wait_for("COMPLETED").time("EndTime") for it in (early, late)]
    seen = [*ends, *map(float, (early.output() + late.output()).split()), late.attempts()[0].start]
    seen += [int(host.check_output("date +%s")) for host in hosts.values()]
    stamp = re.findall(r"(?m)^\[(.{19})", controller_log.text())[-1]
    seen += [clock.now().timestamp(), datetime.datetime.fromisoformat(f"{stamp}Z").timestamp()]
    assert all(abs(it - time.time() - 3 * DAY) < 3700 for it in seen), seen
    assert max(seen) - min(seen) < 120


def test_a_check_starts_near_the_hosts_time(clock):
    assert abs(clock.now().timestamp() - time.time()) < 3700


def test_a_change_by_scontrol_outlives_a_jump(slurm, admin, hosts, clock):
    admin.must("scontrol", "update", "PartitionName=main", "MaxTime=77")
    admin.must("scontrol", "update", "NodeName=n2", "State=DRAIN", "Reason=mine")
    before = hosts["ctl"].check_output("pgrep --oldest --exact slurmctld")

    clock.advance(days=1)

    assert "MaxTime=01:17:00" in slurm.must("scontrol", "show", "partition", "main")
    assert slurm.node("n2").drained
    assert hosts["ctl"].check_output("pgrep --oldest --exact slurmctld") == before


@pytest.mark.scenario("../stage-clock")
def test_usage_halves_over_a_half_life(slurm, gate, clock):
    def usage():
        words = ("sshare", "--noheader", "--parsable2", "--format=User,RawUsage", "--Users")
        return int(slurm.must(*words).split()[0].partition("|")[2])

    job = slurm.submit(gate.wait, time="1-0")
    job.wait_for_start()
    clock.advance(hours=12)
    gate.open()
    job.wait_for("COMPLETED")
    clock.advance(minutes=10)
    before = usage()

    clock.advance(days=1)

    assert before > 10_000
    assert usage() == pytest.approx(before / 2, rel=0.005)


@pytest.mark.scenario("../stage-clock")
def test_backfill_has_had_its_pass(slurm, gate, clock):
    slurm.submit(gate.wait, time=600, exclusive=True, nodelist="n1").wait_for_start()
    slurm.submit(time=600, exclusive=True, nodes=2)
    short = slurm.submit(gate.wait, time=5, exclusive=True)

    clock.advance(minutes=31)

    assert short.record().state == "RUNNING"


@pytest.mark.scenario("../stage-clock")
def test_lua_is_not_loaded_again(slurm, clock):
    first = slurm.submit(hold=True).record().fields["Comment"]

    clock.advance(hours=1)

    assert int(slurm.submit(hold=True).record().fields["Comment"]) == int(first) + 1


@pytest.mark.scenario("../stage-clock")
def test_an_interactive_job_does_not_count_as_inactive(slurm, clock):
    slurm.must("sh", "-c", "cd && setsid --fork srun -J mine sleep infinity >/dev/null 2>&1")

    def steps():
        return slurm.must("squeue", "--noheader", "--steps", "--format=%j").split()

    slurm.wait_until("its step ran", lambda: steps() == ["mine"])

    clock.advance(minutes=25)

    assert slurm.must("squeue", "--noheader", "--format=%T").split() == ["RUNNING"]
    with pytest.raises(InputError, match="InactiveLimit=600"):
        clock.advance(days=30)


def test_sbatch_wait_sees_its_jobs_end_before_a_jump_purges_it(slurm, gate, clock):
    script = f"bash -c {shlex.quote(gate.wait)}; exit 7"
    sbatch = f"sbatch --wait --job-name=waited --wrap={shlex.quote(script)}"
    slurm.must("setsid", "--fork", "sh", "-c", f"cd; exec >out 2>&1; {sbatch}; echo status $?")

    def state():
        return slurm.must("squeue", "--noheader", "--states=all", "--name=waited", "--format=%T")

    slurm.wait_until("it ran", lambda: "RUNNING" in state())
    gate.open()
    slurm.wait_until("it ended", lambda: "FAILED" in state())

    clock.advance(hours=1)

    def output():
        return slurm.must("sh", "-c", "cat ~/out")

    slurm.wait_until("sbatch ended", lambda: "status" in output())
    assert "status 7" in output()


def test_a_short_time_passes_under_either_clock(slurm, clock):
    before = clock.now()

    clock.advance(seconds=2)

    assert clock.now() - before >= datetime.timedelta(seconds=2)


@pytest.mark.parametrize("parts", [{"hours": -1}, {}, {"hour": 1}, {"hours": "1"}])
def test_a_time_that_is_none_is_refused(clock, parts):
    with pytest.raises(InputError):
        clock.advance(**parts)


@pytest.mark.scenario("fault-node")
def test_random_jumps_harm_nothing(slurm, hosts, gate, clock, new_gate):
    """A client polls all the while, and new jobs start between the jumps."""
    count, choose = int(os.environ.get("JUMPS", "20")), random.Random(os.environ.get("SEED", "1"))
    polling = "until [ -e ../gate-* ]; do squeue -h >/dev/null && sacct -nX >/dev/null || exit 9"
    steady = [
        slurm.submit(f"srun --overlap bash -c '{gate.wait}'", "steps", nodes=2),
        slurm.submit(f"{polling}; sleep 0.2; done", "client"),
    ]
    for job in steady:
        job.wait_for_start()
    now = clock.now()

    for number in range(count):
        newcomer = None
        if number % 10 == 0:
            # If it ended before the jump, it would be purged before its end had been seen.
            last_line = new_gate()
            newcomer = slurm.submit(f"srun true && {last_line.wait}")
        seconds = math.ceil(math.exp(choose.uniform(0, math.log(DAY))))
        clock.advance(seconds=seconds)
        before, now = now, clock.now()
        assert (now - before).total_seconds() >= seconds
        assert not [it.state for it in slurm.nodes() if it.down or "NOT_RESP" in it.state], number
        if newcomer:
            last_line.open()
            newcomer.wait_for("COMPLETED", restarts=0)

    gate.open()
    for job in steady:
        job.wait_for("COMPLETED", restarts=0)
        assert job.output() == ""
    text = hosts["ctl"].check_output("cat /var/log/slurm/slurm[cd]*.log")
    trouble = r"(?i).*(timed out|\btimeout|expired|not responding|missing|backwards).*"
    errors = [it[0] for it in re.finditer(trouble, text) if "error" in it[0]]
    assert not errors, "\n".join(errors[:10])
