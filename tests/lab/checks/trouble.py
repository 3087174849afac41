"""Checks that go wrong in each way that has an outcome of its own."""

import subprocess

import pytest


def test_container_dies_under_a_wait(slurm, gate, lab_bench):
    job = slurm.submit(gate.wait, nodelist="n1")
    job.wait_for_start()
    subprocess.run(["docker", "rm", "--force", lab_bench.lab.member("n1").id], check=True)
    job.wait_for("COMPLETED")


def signal_slurmd(hosts, slurm, signal):
    hosts["n2"].check_output(f"pkill -{signal} -x slurmd")
    status = "lab-daemon status slurmd"
    slurm.wait_until("slurmd ended", lambda: "exited" in hosts["n2"].check_output(status))


@pytest.mark.xfail(reason="which must not hide a broken lab")
def test_daemon_is_killed_unnoticed(hosts, slurm):
    signal_slurmd(hosts, slurm, "KILL")


def test_daemon_crashes(hosts, slurm):
    signal_slurmd(hosts, slurm, "SEGV")


def test_fails_with_faults_in_force(slurm, gate, faults):
    slurm.submit(gate.wait, nodelist="n1").wait_for_start()
    faults.kill_node("n1")
    faults.cut_off("n2")
    faults.stop("slurmdbd")
    faults.stop("slurmctld")
    pytest.fail("on purpose")


def test_finds_a_whole_cluster_afterwards(slurm):
    job = slurm.submit("srun true", nodes=2)
    assert [attempt.state for attempt in job.attempts()] == ["COMPLETED"]


def test_has_a_bug():
    raise KeyError("typo")


def test_would_look_at_the_control_host(host):
    assert host.file("/").exists


@pytest.mark.scenario("no-such-scenario")
def test_names_an_unknown_scenario(slurm):
    slurm.submit()
