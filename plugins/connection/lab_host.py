"""Reaches the hosts of one lab, and no other host."""

import shlex
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.connection.local import Connection as Local

from slurmlab.core import pool
from slurmlab.core.errors import LabError
from slurmlab.lab.cluster import Lab

DOCUMENTATION = """
name: lab_host
short_description: Run tasks as root on a lab's host
description: A task that is delegated to localhost runs there. Any other host is refused.
author: slurmlab
extends_documentation_fragment: [connection_pipelining]
options:
  lab:
    description: The lab's name.
    vars: [{name: lab_name}]
  become_success_timeout:
    description: The seconds for which a task on localhost waits for become.
    type: int
    default: 10
  become_strip_preamble:
    description: Whether what become prints on localhost is left out.
    type: bool
    default: true
"""
MAX_TASK_SECONDS = 3600


class Connection(Local):
    transport = "lab_host"

    @property
    def _host(self) -> str:
        """The lab's host that this task is for. It is empty for localhost."""
        name = str(self._play_context.remote_addr)
        return "" if name in ("localhost", "127.0.0.1", "::1") else name

    def _lab(self) -> Lab:
        pool.share()
        lab = Lab(self.get_option("lab"))  # type: ignore[no-untyped-call]
        if self._host not in lab.members():
            raise AnsibleConnectionFailure(
                f"{self._host} is no host of the lab, and a role may reach no other. "
                f"The hosts are {', '.join(lab.members())}."
            )
        return lab

    def exec_command(
        self, cmd: str, in_data: bytes | None = None, sudoable: bool = True
    ) -> tuple[int, bytes, bytes]:
        if not self._host:
            return super().exec_command(cmd, in_data, sudoable)
        try:
            done = self._lab().shell(self._host).run(cmd, in_data or b"", MAX_TASK_SECONDS)
        except LabError as error:
            raise AnsibleConnectionFailure(str(error)) from None
        return done.status, done.stdout.encode(), done.stderr.encode()

    def put_file(self, in_path: str, out_path: str) -> None:
        if not self._host:
            return super().put_file(in_path, out_path)
        with Path(in_path).open("rb") as file:
            return self._stream(f"cat >{shlex.quote(out_path)}", stdin=file)

    def fetch_file(self, in_path: str, out_path: str) -> None:
        if not self._host:
            return super().fetch_file(in_path, out_path)
        with Path(out_path).open("wb") as file:
            return self._stream(f"cat {shlex.quote(in_path)}", stdout=file)

    def _stream(self, command: str, **file: Any) -> None:
        try:
            self._lab().stream(self._host, command, **file)
        except LabError as error:
            raise AnsibleError(str(error)) from None
