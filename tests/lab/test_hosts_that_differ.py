"""Control hosts unlike the plain one, as far as this one can stand in for them."""

import shutil
from pathlib import Path

import pytest
from driver import docker, run

from slurmlab.lab.compose import cached_binary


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
def test_a_job_runs_where_containers_see_cgroup_v2(lab, checkout, version):
    unified = Path("/sys/fs/cgroup/unified")
    if not (unified / "cgroup.controllers").exists():
        pytest.skip(f"this host has no {unified} to imitate cgroup v2 with")
    checkout.edit("docker-compose.yml", "&mounts\n", f"&mounts\n  - {unified}:/sys/fs/cgroup:ro\n")

    checkout.play(lab, "up", slurm=version)

    assert docker("exec", f"{lab.name}-n1", "stat", "-fc", "%T", "/sys/fs/cgroup") == "cgroup2fs"
    assert f"belongs to another checkout, {checkout.path}" in lab.refused("down")


def test_a_hosts_own_compose_comes_first(lab, tmp_path):
    lab.play("up")
    if not cached_binary().exists():
        pytest.skip("no Compose in the cache to install as a plugin: the host's own is in use")
    (tmp_path / "cli-plugins").mkdir()
    shutil.copy(cached_binary(), tmp_path / "cli-plugins")
    socket = docker("context", "inspect", "--format={{.Endpoints.docker.Host}}")
    env = {"DOCKER_CONFIG": str(tmp_path), "DOCKER_HOST": socket}

    assert "Compose: docker compose" in lab.play("doctor", env).text
    lab.play("up", env, nodes=3)
    lab.shell("srun -N3 true")
