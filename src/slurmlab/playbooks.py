"""Runs the lab's playbooks from Python."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from slurmlab.errors import LabError
from slurmlab.paths import ROOT, scratch_folder
from slurmlab.processes import Say, python_module, stream

ANSIBLE_PLAYBOOK = python_module("ansible.cli.playbook")
ERROR_FILE_VARIABLE = "SLURMLAB_ERROR_FILE"
# It holds the lab_* variables, as JSON, for the pytest that a playbook starts.
PYTEST_VARIABLES = "SLURMLAB_VARIABLES"


def path_of(playbook: str) -> Path:
    return ROOT / "lab.yml" if playbook == "lab" else ROOT / "playbooks" / f"{playbook}.yml"


def environment() -> dict[str, str]:
    return {"ANSIBLE_CONFIG": str(ROOT / "ansible.cfg")}


def play(
    playbook: str,
    variables: Mapping[str, object],
    on_line: Say | None = None,
    pass_fds: Sequence[int] = (),
) -> None:
    """Runs one quietly. If it fails, the error holds the cause and not the whole log."""
    lines: list[str] = []

    def take(line: str) -> None:
        lines.append(line)
        if on_line:
            on_line(line)

    with scratch_folder() as scratch:
        variables_file, error_file = Path(scratch, "variables.json"), Path(scratch, "error")
        variables_file.write_text(json.dumps(untemplated(variables)), encoding="utf-8")
        argv = [*ANSIBLE_PLAYBOOK, str(path_of(playbook)), "-e", f"@{variables_file}"]
        if stream(argv, take, environment() | {ERROR_FILE_VARIABLE: str(error_file)}, pass_fds):
            if error_file.exists():
                raise LabError(error_file.read_text(encoding="utf-8"))
            raise LabError("\n".join([f"{playbook}.yml failed:", *lines[-20:]]))


def tell_caller(message: str) -> None:
    """Hands a playbook's first error to the play() that started it, if one did."""
    name = os.environ.get(ERROR_FILE_VARIABLE)
    if name and not Path(name).exists():
        Path(name).write_text(message, encoding="utf-8")


def untemplated(value: object) -> object:
    """Marks text so that Ansible leaves its braces alone."""
    if isinstance(value, Mapping):
        return {key: untemplated(item) for key, item in value.items()}
    if isinstance(value, list):
        return [untemplated(item) for item in value]
    return {"__ansible_unsafe": str(value)} if isinstance(value, str | Path) else value
