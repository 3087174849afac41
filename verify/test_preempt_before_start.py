"""Preemption of a job whose script has not started, because a gate holds its prolog."""

import contextlib

import pytest

WHOLE_NODE = {"nodelist": "n1", "exclusive": True}
GRACE_SECONDS = 5
graces = pytest.mark.parametrize("grace", [0, GRACE_SECONDS], ids=["at-once", "with-grace"])


def is_over(attempt):
    return attempt.is_final or attempt.restarts


@pytest.fixture
def preempt_while_held(slurm, gate, clock, controller_log, observe):
    def check(hook, grace, should):
        assert "Alloc" in slurm.config()["PrologFlags"].split(","), "PrologFlags lacks Alloc"
        hook.hold()
        partition = "graceful" if grace else "low"
        victim = slurm.submit(label="victim", partition=partition, time=10, **WHOLE_NODE)
        hook.wait_until_holding(victim)
        held = victim.record()
        observe("victim: while held", f"{held.state} ({held.reason})")
        assert held.state == should["while_held"], "the victim's state while it is held"
        assert held.time("PreemptTime") is None

        controller_log.mark()
        # Held too: when it ends, its own terminate would be logged.
        preemptor = slurm.submit(gate.wait, "preemptor", partition="high", **WHOLE_NODE)
        if grace:
            chosen = victim.wait_for_preemption()
            assert chosen.time("EndTime") - chosen.time("PreemptTime") == grace
            assert chosen.state in should["during_grace"], "the victim's state in its grace"
            # A kill that came too soon would show here.
            clock.advance_to(chosen.time("EndTime") - 2)
        # With a grace, the kill may wait for KillWait and MessageTimeout, which make 40 s.
        with clock.fast_forward(step=40, limit=40) if grace else contextlib.nullcontext():
            victim.wait_until("get killed", lambda it: is_over(it) or controller_log.kills(), 90)

        hook.release()
        ended = victim.wait_until("end", is_over)
        assert ended.restarts == 0, "the victim was requeued"
        preemptor.wait_for_start()
        assert "REQUEST_BATCH_JOB_LAUNCH" in controller_log.text(), "the log shows no messages"
        kills = controller_log.kills() or ["none"]
        observe("victim: kill sent to its node", kills[0])
        final, kill = should["final"], should["kill"]
        assert ended.state == final, f"the victim ended {ended.state}, not {final}"
        assert kills[0] == kill, "the kill that its node was sent"
        # Slurm repeats an unanswered kill as a plain terminate.
        assert set(kills) <= {kill, "REQUEST_TERMINATE_JOB"}
        assert [attempt.state for attempt in victim.attempts()] == [final]
        if grace:
            assert ended.time("EndTime") - chosen.time("PreemptTime") >= grace - 1
        assert victim.runs() == [], "the victim's script ran"
        gate.open()
        preemptor.wait_for("COMPLETED")

    return check


@graces
@pytest.mark.scenario("preempt-prolog")
def test_preempted_in_node_prolog(preempt_while_held, prolog, expected, grace):
    """A job preempted in its node's Prolog ends PREEMPTED, and never runs its script."""
    preempt_while_held(prolog, grace, expected["preempted_in_node_prolog"])


@graces
@pytest.mark.scenario("preempt-controller-prolog")
def test_preempted_in_controller_prolog(preempt_while_held, controller_prolog, expected, grace):
    """A job preempted in PrologSlurmctld never runs. Before 26.11 it reads CANCELLED."""
    preempt_while_held(controller_prolog, grace, expected["preempted_in_controller_prolog"])
