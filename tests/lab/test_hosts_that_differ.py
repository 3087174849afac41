"""Control hosts unlike the plain one, as far as this one can stand in for them."""

import shutil
from pathlib import Path

import pytest
from driver import copy_of_checkout, docker, run

from slurmlab.paths import project_cache


def test_the_current_docker_context_is_followed(lab, tmp_path):
    socket = docker("context", "inspect", "--format={{.Endpoints.docker.Host}}")
    env = {"DOCKER_CONFIG": str(tmp_path / "docker"), "DOCKER_HOST": "", "DOCKER_CONTEXT": ""}
    for name, host in (("real", socket), ("gone", f"unix://{tmp_path}/none.sock")):
        run("docker", "context", "create", name, f"--docker=host={host}", env=env, check=True)

    run("docker", "context", "use", "gone", env=env, check=True)
    said = lab.refused("doctor", env)
    assert "No Docker engine answers" in said
    assert "docker context use" in said

    run("docker", "context", "use", "real", env=env, check=True)
    assert "ok Docker" in lab.play("doctor", env).text


@pytest.mark.parametrize(
    "version",
    ["26.05", *(pytest.param(it, marks=pytest.mark.slow) for it in ("24.11", "22.05", "20.11"))],
)
def test_a_job_runs_where_containers_see_cgroup_v2(lab, tmp_path, version):
    unified = Path("/sys/fs/cgroup/unified")
    if not (unified / "cgroup.controllers").exists():
        pytest.skip(f"this host has no {unified} to imitate cgroup v2 with")
    checkout = copy_of_checkout(tmp_path / "checkout")
    for binary in project_cache().glob("docker-compose"):
        (checkout / ".cache").mkdir()
        shutil.copy(binary, checkout / ".cache")
    compose = checkout / "docker-compose.yml"
    mount = f"x-mounts: &mounts\n  - {unified}:/sys/fs/cgroup:ro\n"
    compose.write_text(compose.read_text().replace("x-mounts: &mounts\n", mount))
    there = {"cwd": checkout, "env": {"PYTHONPATH": str(checkout / "src")}, "check": True}

    try:
        run(*lab.argv("up", {"slurm": version}), **there)
        kind = docker("exec", f"{lab.name}-n1", "stat", "-fc", "%T", "/sys/fs/cgroup")
        assert kind == "cgroup2fs"
        assert f"belongs to another checkout, {checkout}" in lab.refused("down")
    finally:
        run(*lab.argv("down", {}), **there)
