"""What holds in any scenario, a user's own included."""

import shlex

import pytest


@pytest.mark.scenario("*")
@pytest.mark.portable("partitions")
def test_plain_job_runs(slurm, scenario, lab_place):
    """A batch job runs its script once, and completes."""
    # A twin's partition and a site's target bring all of their own options.
    options = () if lab_place else scenario.job_options
    job = slurm.submit(f"#SBATCH {shlex.join(options)}\necho hello")

    job.wait_for("COMPLETED", restarts=0)

    assert job.has_printed("hello")
    assert len(job.runs()) == 1
