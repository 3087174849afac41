"""Gives a lab's hosts what the roles changed."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from slurmlab.core.shell import Shell
from slurmlab.lab import daemons
from slurmlab.lab.cluster import Lab
from slurmlab.lab.roles.record import Record
from slurmlab.scenarios.hosts import CONTROLLER

KEY_FILE = "/var/lib/lab-roles/key"


def onto_hosts(lab: Lab, key: str, hosts: Iterable[str] | None = None) -> None:
    """Do it on each host that has another key. An empty key takes all changes back."""

    def unpack(shell: Shell) -> None:
        daemons.await_boot(lab, shell)
        if shell.run_short(["cat", KEY_FILE]).stdout.strip() == key:
            return
        archive = Record.load(key).archive(shell.host) if key else Path(os.devnull)
        # A node that the record lacks is about to be removed.
        if archive.exists():
            with archive.open("rb") as file:
                lab.stream(shell.host, f"lab-changes unpack '{key}'", file)

    lab.on_each(lab.members() if hosts is None else hosts, unpack)


def on_trial(lab: Lab, key: str, earlier: str, undo: contextlib.ExitStack) -> None:
    """Do that if there are roles, and add the way back to the `earlier` ones to `undo`."""
    if key:
        undo.callback(onto_hosts, lab, earlier)
        onto_hosts(lab, key)


def into_folder(lab: Lab, key: str, part: str, folder: str, host: str = CONTROLLER) -> None:
    """Unpack the `config` or the `shared` files, with the modes and owners that the roles gave."""
    if key:
        with Record.load(key).archive(part).open("rb") as file:
            lab.stream(host, f"tar --extract --preserve-permissions --touch -C {folder}", file)
