"""A tool as small as can be: it submits a command, and says how it is doing."""

import subprocess
from collections.abc import Sequence


def submit(command: str, via: Sequence[str] = ()) -> int:
    """`via` is a command that reaches the cluster, such as ssh with its options."""
    script = f"#!/bin/bash\n{command}\n"
    return int(_run([*via, "sbatch", "--parsable", "--requeue"], script))


def state(job_id: int) -> str:
    try:
        return _run(["squeue", "--noheader", "--states=all", "--format=%T", f"--jobs={job_id}"])
    except subprocess.CalledProcessError:
        return "UNKNOWN"


def _run(argv: list[str], stdin: str = "") -> str:
    done = subprocess.run(argv, input=stdin, capture_output=True, text=True, check=True)
    return done.stdout.strip()
