"""Runs the lab's playbooks from Python."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from slurmlab.core import channel, pool
from slurmlab.core.errors import LabError
from slurmlab.core.paths import ROOT
from slurmlab.core.processes import python_module, stream
from slurmlab.lab.warm_ansible import WarmAnsible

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
    warm: WarmAnsible | None = None,
) -> None:
    """Run a playbook quietly. If it fails, the error holds the cause and not the whole log."""
    words = [str(path_of(playbook)), "-e", channel.REQUEST_FILE]
    request = {name: untemplated(value) for name, value in variables.items()}
    if warm:
        # Our own playbooks run on localhost alone, so the lab's containers need not be listed.
        words += ["--inventory=localhost,", "--connection=local"]
        done = channel.run(words, request, listener, environment() | pool.share(), warm.stream)
    else:
        launch = partial(stream, pass_fds=pass_fds)
        done = channel.run([*ANSIBLE_PLAYBOOK, *words], request, listener, environment(), launch)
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
