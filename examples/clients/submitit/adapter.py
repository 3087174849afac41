"""Runs the script from a Python function, which is how submitit is mostly used."""

import os
import subprocess

import submitit
from submitit.core.utils import FailedJobError, UncompletedJobError
from submitit.slurm.slurm import SlurmInfoWatcher

# By default the pause between two queries grows to ten minutes.
submitit.SlurmJob.watcher = SlurmInfoWatcher(delay_s=2)
span, _, throttle = os.environ["SLURMLAB_ARRAY"].partition("%")
# submitit keeps these signals from the function, so the script must not die of them either.
command = ["sh", "-c", 'trap "" TERM USR2; exec "$SLURMLAB_SCRIPT"']
scripts = [command] * (int(span.partition("-")[2] or 0) + 1)
executor = submitit.SlurmExecutor(folder="logs")
executor.update_parameters(time=60, array_parallelism=int(throttle or 256))

try:
    jobs = []
    for _ in range(int(os.environ["SLURMLAB_COPIES"])):
        jobs += executor.map_array(subprocess.check_call, scripts)
    for job in jobs:
        job.wait()
    for job in jobs:
        job.result()
except (FailedJobError, UncompletedJobError) as error:
    print(error, "failed", sep="\n")
else:
    print("succeeded")
