"""What holds in any scenario, a user's own included."""

import shlex

import pytest


@pytest.mark.scenario("*")
@pytest.mark.portable("partitions")
def test_plain_job_runs(slurm, scenario):
    """A batch job runs its script once, and completes."""
    job = slurm.submit(f"#SBATCH {shlex.join(scenario.job_options)}\necho hello")

    job.wait_for("COMPLETED", restarts=0)

    assert job.has_printed("hello")
    assert len(job.runs()) == 1
