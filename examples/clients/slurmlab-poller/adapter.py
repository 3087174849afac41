"""Submits with sbatch, and waits with slurmlab's poller."""

import os
import subprocess
import time
import uuid

from slurmlab.poller import ArrayPoller

ARRAY = os.environ["SLURMLAB_ARRAY"]


def ask(*argv: str) -> list[str]:
    return subprocess.run(argv, stdout=subprocess.PIPE, text=True).stdout.split()


def submit() -> int:
    name = uuid.uuid4()
    options = [f"--job-name={name}", f"--wrap={os.environ['SLURMLAB_SCRIPT']}"]
    said = ask("sbatch", "--parsable", *options, *([f"--array={ARRAY}"] if ARRAY else []))
    # After a timeout, the controller may yet take the job.
    deadline = time.monotonic() + 120
    while not said and time.monotonic() < deadline:
        time.sleep(1)
        said = ask("squeue", "--all", "--noheader", "--states=all", "--format=%F", f"--name={name}")
    return int(said[-1].partition(";")[0])


began = time.time()
copies = range(int(os.environ["SLURMLAB_COPIES"]))
pollers = [ArrayPoller(submit(), ARRAY or None, submitted_after=began) for _ in copies]
ends = [poller.wait(timeout=86400, interval=1) for poller in pollers]
print("succeeded" if all(end.succeeded for end in ends) else "failed")
