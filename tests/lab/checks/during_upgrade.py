"""A user's own checks of an upgrade. test_upgrade.py runs them."""

import pytest


def test_the_versions_that_i_see(slurm, upgrade, observe):
    observe("commands", slurm.must("sinfo", "--version").split()[-1][:5])
    assert upgrade.versions["login"] in slurm.must("sinfo", "--version")


@pytest.mark.stage("controller")
def test_a_job_that_i_leave_behind(slurm, gate):
    slurm.submit(gate.wait, cpus_per_task=1).wait_for_start()


@pytest.mark.stage("commands")
def test_no_daemon_may_discard_state(hosts):
    for host in ("ctl", "n1"):
        assert not hosts[host].run("pgrep -f '^slurm(ctl)?d .*-[ci]( |$)'").succeeded
        assert hosts[host].run("pgrep -f '^slurm(ctl)?d '").succeeded


def test_needs_faults(faults):
    assert not faults
