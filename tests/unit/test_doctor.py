import shutil
from types import SimpleNamespace

from slurmlab.images.engine import NoEngine
from slurmlab.lab import doctor


def test_a_full_disk_is_a_problem_with_a_remedy(monkeypatch):
    local = SimpleNamespace(api=SimpleNamespace(base_url="http+docker://localhost"))
    monkeypatch.setattr(doctor, "engine", lambda: local)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=300 * 1024**2))
    finding = doctor.disk({"DockerRootDir": "/var/lib/docker"})
    assert finding.status == "problem"
    assert "Too little disk: 0.3 GiB" in finding.detail
    assert "docker system df" in finding.remedy


def test_a_disk_that_cannot_be_seen_is_not_called_fine(tmp_path):
    assert doctor.disk({"DockerRootDir": str(tmp_path / "in-a-vm")}).status == "unknown"


def test_a_missing_permission_is_told_from_a_missing_engine():
    denied = doctor.unreachable(NoEngine("PermissionError(13, 'Permission denied')"))
    assert "group `docker`" in denied.remedy
    assert "Start Docker" in doctor.unreachable(NoEngine("No such file")).remedy


def test_a_missing_command_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert [it.detail for it in doctor.examine()] == ["There is no docker command."]
