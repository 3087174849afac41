"""What a check may run on a site."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slurmlab.core.errors import InputError
from slurmlab.sites.readonly import require_contained, require_reading

CHANGES = [
    "scancel --me",
    "/opt/slurm/bin/scancel 1",
    "sbatch job.sh",
    "sbatch job.sh --test-only",
    "srun hostname",
    "salloc",
    "scontrol -v update JobId=1 Partition=high",
    "scontrol requeue 1",
    "scontrol -M show requeue 1",
    "scontrol",
    "sacctmgr -i modify user x",
    "sacctmgr -i show RunawayJobs",
    "sdiag --reset",
    "strigger --set",
    "scrontab file",
    "qsub job.sh",
]
READINGS = [
    "sinfo -h",
    "squeue --me",
    "sacct -X",
    "scontrol -o show node n1",
    "scontrol Show config",
    "scontrol ping",
    "scontrol -M other show config",
    "sacctmgr -nP list qos",
    "sbatch --test-only --wrap true",
    "sbatch --version",
    "sdiag",
    "df -h /scratch",
]
WRAPPERS = [
    shlex.split,
    lambda it: ["timeout", "5", *shlex.split(it)],
    lambda it: ["env", "A=1", *shlex.split(it)],
    lambda it: ["sh", "-c", f"sinfo|wc -l;{it}"],
    lambda it: ["bash", "-lc", f'x="$({it})" && scontrol ping'],
]


@given(st.sampled_from(CHANGES), st.sampled_from(WRAPPERS))
def test_a_command_that_changes_something_is_refused_however_it_is_wrapped(command, wrap):
    with pytest.raises(InputError, match="only read"):
        require_reading(wrap(command))


@given(st.sampled_from(READINGS), st.sampled_from(WRAPPERS))
def test_a_command_that_reads_is_let_through(command, wrap):
    assert require_reading(wrap(command)) is None


@pytest.mark.parametrize(
    ("script", "options"),
    [
        ("true", {"clusters": "other"}),
        ("true", {"cluster": "other"}),
        ("true", {"wait": True}),
        ("#SBATCH -D /tmp\ntrue", {}),
        ("  #SBATCH -n 2 --chdir=/tmp\ntrue", {}),
        ("#SBATCH hetjob\ntrue", {}),
        ("for i in 1 2; do sbatch next.sh; done", {}),
        ("scontrol requeue $SLURM_JOB_ID", {}),
    ],
)
def test_a_job_that_would_escape_the_guards_is_refused(script, options):
    with pytest.raises(InputError, match="on a site, a job"):
        require_contained(script, options)


@pytest.mark.parametrize("words", [["sh", "-c", "command -v sbatch"], ["sha256sum", "/bin/srun"]])
def test_a_command_may_be_polled_at(words):
    assert require_reading(words) is None


def test_a_job_may_start_steps_and_read():
    script = (
        "#SBATCH -n 2 --wait-all-nodes=1\n# Give this to sbatch.\nsrun -l scontrol show hostnames"
    )

    assert require_contained(script, {"cluster_constraint": "a", "time": 5}) is None
