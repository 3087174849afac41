"""Whose a name is, and what becomes of a run that dies."""

import contextlib
import copy
import shutil

import psutil
import pytest
from driver import CHECKS, docker, run, wait_until


def start_blocked_run(lab, playbook="lab", **variables):
    process = lab.start(playbook, checks=CHECKS / "blocking.py", **variables)

    def is_waiting():
        assert process.poll() is None, "the run ended by itself"
        logins = docker("ps", "-q", f"--filter=name=^{lab.name}-.*login").split()
        return any(not run("docker", "exec", it, "ls", "/lab/waiting").returncode for it in logins)

    wait_until(is_waiting, "the check to start")
    return process


def kill(process, with_family=False):
    """The playbooks that a matrix has started would remove their labs, if they were left to."""
    family = psutil.Process(process.pid).children(recursive=True)
    for member in [*family * with_family, process]:
        with contextlib.suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()

    def is_gone(member):
        try:
            return member.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(is_gone, family)), "the run's children to end")


def test_a_lab_in_use_is_refused_and_a_dead_runs_is_replaced(lab):
    process = start_blocked_run(lab)
    containers = lab.containers()

    for playbook in ("lab", "up", "down"):
        assert f"is in use by process {process.pid}" in lab.refused(playbook)
    assert "is in use" in lab.refused("lab", {"XDG_CACHE_HOME": str(lab.folder / "other-user")})
    assert "is in use" in lab.pytest("verify").text
    assert lab.containers() == containers

    kill(process)
    assert lab.result()["verdict"] == "inconclusive"
    lab.play("lab", pytest_args="-k test_daemons_listen", keep=True)

    assert len(lab.containers()) == 5
    assert not set(containers) & set(lab.containers())
    assert "was started by up.yml or kept" in lab.refused("lab")
    assert lab.result()["verdict"] == "passed"


def test_down_removes_what_a_killed_matrix_left(lab):
    kill(start_blocked_run(lab, "matrix", slurm="26.05"), with_family=True)
    assert lab.leftovers()

    lab.play("down")

    assert lab.leftovers() == []
    assert lab.result("26.05")["verdict"] == "inconclusive"


@pytest.mark.slow
def test_a_further_labs_network_that_can_not_go_is_named_and_not_forgotten(lab, newest):
    kill(start_blocked_run(lab, "matrix", slurm="26.05"), with_family=True)
    network = f"{lab.name}--2605_cluster"
    # The engine refuses in the same words as when it has miscounted.
    guest = docker("run", "--detach", f"--network={network}", newest.tag, "sleep", "infinity")
    try:
        assert f"network {network}" in lab.play("down").text
        assert len(lab.leftovers()) == 1
    finally:
        docker("rm", "--force", guest)

    lab.play("down")

    assert lab.leftovers() == []


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([], "another Compose project"),
        (["com.docker.compose.project={}"], "another Compose project"),
        (["com.docker.compose.project={}", "slurmlab.owner=/else/where"], "checkout, /else/where"),
    ],
    ids=["namesake", "project", "checkout"],
)
def test_a_name_that_is_taken_is_refused(lab, labels, message):
    options = [f"--label={label.format(lab.name)}" for label in labels]
    volume = docker("volume", "create", *options, f"{lab.name}_home")
    try:
        for playbook in ("lab", "up", "down"):
            assert message in lab.refused(playbook)
        assert lab.leftovers() == [volume]
    finally:
        docker("volume", "rm", volume)


@pytest.mark.slow
def test_a_moved_checkout_keeps_its_lab_and_a_copy_has_none(lab, checkout):
    checkout.play(lab, "up")
    old, duplicate = checkout.path, copy.copy(checkout)
    duplicate.path = shutil.copytree(old, old.with_name("copy"))
    with pytest.raises(AssertionError, match="belongs to another checkout"):
        duplicate.play(lab, "down")

    checkout.path = old.rename(old.with_name("moved"))

    with pytest.raises(AssertionError, match="belongs to another checkout"):
        duplicate.play(lab, "down")
    checkout.play(lab, "scenario", nodes=3)
    assert len(lab.containers()) == 6
    checkout.play(lab, "down")
    assert lab.leftovers() == []
