"""Keeps ssh from trying a password, at a jump host too.

With no terminal to ask at, ssh tries an empty password, which counts as a failed login. BatchMode
prevents that, but ssh does not hand its options on to the ssh that it starts for a jump host.
"""

import os
import shutil

from slurmlab.core.errors import LabError
from slurmlab.core.paths import user_cache

# It stands first on PATH, and keeps its name, so that each further hop goes through it too.
SSH = """#!/usr/bin/env bash
exec -a ssh "$SLURMLAB_SSH" -oBatchMode=yes "$@"
"""
# A ProxyCommand may name ssh by its path. That one is ended when it asks for a password.
ASKPASS = """#!/bin/sh
echo "A jump host asks for a password. Open a ControlMaster first." >&2
kill -KILL "$PPID"
"""


def ssh_command(words: list[str]) -> list[str]:
    if not (real := shutil.which("ssh")):
        raise LabError("ssh is not installed. Install OpenSSH's client.")
    folder = user_cache() / "batch-ssh"
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in (("ssh", SSH), ("askpass", ASKPASS)):
        # Another run may be starting the file at this moment.
        draft = folder / f"{name}.{os.getpid()}"
        draft.write_text(text, encoding="utf-8")
        draft.chmod(0o700)
        draft.replace(folder / name)
    environment = {
        "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}",
        "SLURMLAB_SSH": real,
        "SSH_ASKPASS": folder / "askpass",
        "SSH_ASKPASS_REQUIRE": "force",
    }
    return ["env", *(f"{name}={value}" for name, value in environment.items()), "ssh", *words]
