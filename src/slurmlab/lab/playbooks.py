"""Runs the lab's playbooks from Python."""

import contextlib
import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from slurmlab.core import channel, pool, vault
from slurmlab.core.errors import LabError
from slurmlab.core.paths import ROOT, scratch_folder
from slurmlab.core.processes import python_module, stream
from slurmlab.lab.warm_ansible import WarmAnsible

ANSIBLE_PLAYBOOK = python_module("ansible.cli.playbook")
# The namespace and the name under which Ansible installs the playbooks and roles.
COLLECTION = ("slurmlab", "lab")


def path_of(playbook: str) -> Path:
    return ROOT / "lab.yml" if playbook == "lab" else ROOT / "playbooks" / f"{playbook}.yml"


def name_of(play: Any) -> str:
    """Return the name of our playbook that an Ansible play is in. It is empty for a user's."""
    file = Path(play.get_path().rpartition(":")[0]).resolve()
    is_installed = file.parent.parts[-4:] == ("ansible_collections", *COLLECTION, "playbooks")
    return file.stem if is_installed or file == path_of(file.stem) else ""


def environment() -> dict[str, str]:
    return {"ANSIBLE_CONFIG": str(ROOT / "ansible.cfg")}


def play(
    playbook: str,
    variables: Mapping[str, object],
    listener: channel.Listener = lambda _: None,
    pass_fds: Sequence[int] = (),
    warm: WarmAnsible | None = None,
    options: Sequence[str] = (),
) -> None:
    """Run a playbook quietly. If it fails, the error holds the cause and not the whole log."""
    words = [str(path_of(playbook)), *options, "-e", channel.REQUEST_FILE]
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


@contextlib.contextmanager
def handing_on(own: Mapping[str, object]) -> Iterator[list[str]]:
    """Yield the options that give another playbook the user's variables and vault passwords."""
    with scratch_folder() as scratch:
        (file := Path(scratch, "own.json")).write_text(json.dumps(own), encoding="utf-8")
        options = ["-e", f"@{file}"]
        for number, (name, password) in enumerate(vault.passwords()):
            (file := Path(scratch, f"password-{number}")).write_bytes(password)
            options.append(f"--vault-id={name}@{file}")
        yield options


def untemplated(value: object) -> object:
    """Mark each text so that Ansible leaves its braces alone."""
    if isinstance(value, Mapping):
        return {key: untemplated(item) for key, item in value.items()}
    if isinstance(value, list):
        return [untemplated(item) for item in value]
    return {"__ansible_unsafe": str(value)} if isinstance(value, str | Path) else value
