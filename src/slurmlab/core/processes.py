"""Programs that run on the control host."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence

Say = Callable[[str], None]


def stream(
    argv: Sequence[str],
    on_line: Say,
    env: Mapping[str, str] | None = None,
    pass_fds: Sequence[int] = (),
) -> int:
    """Run a program, hand over its output line by line, and return its status."""
    with subprocess.Popen(
        argv,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={**os.environ, **(env or {})},
        pass_fds=pass_fds,
        encoding="utf-8",
        errors="replace",
    ) as process:
        for line in process.stdout or ():
            on_line(without_colours(line).rstrip())
    return process.returncode


def without_colours(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


def python_module(name: str) -> list[str]:
    """Run a tool from this environment, whatever PATH and the working folder hold."""
    return [sys.executable, "-P", "-m", name]
