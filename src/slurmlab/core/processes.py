"""Programs that run on the control host."""

import collections
import os
import re
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence

from slurmlab.core.clock import HOST_CLOCK
from slurmlab.core.errors import LabError

Say = Callable[[str], None]
SECONDS_BETWEEN_SIGNS_OF_LIFE = 10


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


def run_long(what: str, argv: Sequence[str], say: Say) -> None:
    """Run a slow step with a sign of life now and then. A failure shows its last lines."""
    say(f"{what} ...")
    tail: collections.deque[str] = collections.deque(maxlen=20)
    spoke = HOST_CLOCK.now()

    def on_line(line: str) -> None:
        nonlocal spoke
        tail.append(line)
        if line and HOST_CLOCK.now() - spoke > SECONDS_BETWEEN_SIGNS_OF_LIFE:
            spoke = HOST_CLOCK.now()
            say(f"  {line[:100]}")

    if stream(argv, on_line):
        raise LabError("\n".join([f"{what} failed:", *tail]))


def without_colours(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", text)


def python_module(name: str) -> list[str]:
    """Run a tool from this environment, whatever PATH and the working folder hold."""
    return [sys.executable, "-P", "-m", name]
