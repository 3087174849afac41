"""A daemon ends between two checks. test_outcomes.py runs them."""

import pytest

from slurmlab.core.clock import HOST_CLOCK
from slurmlab.lab.switcher import FRESH_SECONDS


@pytest.fixture(scope="class")
def afterwards():
    """Its end comes after the check's own cleaning up."""
    orders = []
    yield orders
    ((ctl, signal),) = orders
    ctl.must(f"pkill -{signal} --oldest --exact slurmctld")
    ctl.must("until lab-daemon status slurmctld | grep -q exited; do :; done", timeout=60)
    HOST_CLOCK.sleep(FRESH_SECONDS)


class TestCrash:
    def test_before(self, lab_bench, afterwards):
        afterwards.append((lab_bench.lab.shell("ctl"), "SEGV"))
        assert lab_bench.slurm("alice").nodes()


def test_after_a_crash(slurm):
    assert slurm.nodes()


class TestKill:
    def test_before(self, lab_bench, afterwards):
        afterwards.append((lab_bench.lab.shell("ctl"), "KILL"))
        assert lab_bench.slurm("alice").nodes()


@pytest.mark.scenario("sched-builtin")
def test_after_a_kill_in_another_scenario(slurm):
    assert slurm.nodes()
