"""Runs the lab's playbooks from Python."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from slurmlab.core import channel
from slurmlab.core.errors import LabError
from slurmlab.core.paths import ROOT
from slurmlab.core.processes import python_module

ANSIBLE_PLAYBOOK = python_module("ansible.cli.playbook")


def path_of(playbook: str) -> Path:
    return ROOT / "lab.yml" if playbook == "lab" else ROOT / "playbooks" / f"{playbook}.yml"


def environment() -> dict[str, str]:
    return {"ANSIBLE_CONFIG": str(ROOT / "ansible.cfg")}


def play(
    playbook: str,
    variables: Mapping[str, object],
    listener: channel.Listener = lambda _: None,
    pass_fds: Sequence[int] = (),
) -> None:
    """Run a playbook quietly. If it fails, the error holds the cause and not the whole log."""
    argv = [*ANSIBLE_PLAYBOOK, str(path_of(playbook)), "-e", channel.REQUEST_FILE]
    request = {name: untemplated(value) for name, value in variables.items()}
    done = channel.run(argv, request, listener, environment(), pass_fds)
    if done.status:
        crash = "\n".join([f"{playbook}.yml failed:", *done.output[-20:]])
        raise LabError(done.first("error") or crash)


def untemplated(value: object) -> object:
    """Mark each text so that Ansible leaves its braces alone."""
    if isinstance(value, Mapping):
        return {key: untemplated(item) for key, item in value.items()}
    if isinstance(value, list):
        return [untemplated(item) for item in value]
    return {"__ansible_unsafe": str(value)} if isinstance(value, str | Path) else value
