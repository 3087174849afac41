"""The package, outside any checkout."""

import json
import shutil
import sys

import pytest
from driver import copy_of_checkout, run

from slurmlab.core.paths import ROOT


def from_wheel(source, pip):
    run(*pip, "wheel", "--no-deps", "--wheel-dir", source / "dist", source, check=True)
    return next((source / "dist").glob("*.whl"))


def from_git(source, pip):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "All"]):
        run("git", *command, cwd=source, check=True)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("origin", [from_wheel, pytest.param(from_git, marks=pytest.mark.slow)])
def test_slurmlab_run_works_in_an_empty_folder(lab, tmp_path, origin):
    run(sys.executable, "-m", "venv", tmp_path / "venv", check=True)
    pip = (tmp_path / "venv/bin/pip", "--quiet")
    package = origin(copy_of_checkout(tmp_path / "source"), pip)
    clean = {
        "PYTHONPATH": "",
        "PYTHONDONTWRITEBYTECODE": "",
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
    }
    pins = ("--constraint", ROOT / "requirements/run.txt")
    run(*pip, "install", "--no-compile", *pins, package, env=clean, check=True)
    slurmlab = tmp_path / "venv/bin/slurmlab"
    name = ("-e", f"lab_name={lab.name}")

    try:
        chosen = ("-e", "lab_scenarios=requeue-prolog")
        run(slurmlab, "run", *name, *chosen, cwd=lab.folder, env=clean, check=True)
        assert lab.leftovers() == []
    finally:
        run(slurmlab, "down", *name, cwd=lab.folder, env=clean)

    if origin is from_wheel:
        project = shutil.copytree(ROOT / "examples/project", tmp_path / "project")
        pytest_command = (tmp_path / "venv/bin/pytest", f"--lab-name={lab.name}")
        assert "6 passed" in run(*pytest_command, cwd=project, env=clean, check=True).text
        assert lab.leftovers() == []

    assert [path.name for path in lab.folder.iterdir()] == ["reports"]
    result = json.loads((lab.reports / lab.name / "result.json").read_text())
    assert result["verdict"] == "passed"
    ids = [check["id"] for check in result["checks"]]
    assert "verify/test_requeue.py::test_retry_moves_to_another_node" in ids


@pytest.mark.slow
def test_make_sets_a_moved_checkout_up_again(tmp_path):
    def where_it_runs_from(checkout):
        run("make", "setup", f"PYTHON={sys.executable}", cwd=checkout, env=clean, check=True)
        run(checkout / ".venv/bin/ansible-playbook", "--version", env=clean, check=True)
        show = "from slurmlab.core.paths import ROOT; print(ROOT)"
        return run(checkout / ".venv/bin/python", "-c", show, env=clean, check=True).text

    clean = {"PYTHONPATH": "", "MAKEFLAGS": ""}
    checkout = copy_of_checkout(tmp_path / "first")
    assert where_it_runs_from(checkout) == str(checkout)

    moved = checkout.rename(tmp_path / "moved here")

    assert where_it_runs_from(moved) == str(moved)
    assert run("make", "--question", ".venv/installed", "-o", "host", cwd=moved).returncode == 0
