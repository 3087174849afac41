"""What holds in any scenario, a user's own included."""

import shlex

import pytest


@pytest.mark.scenario("*")
@pytest.mark.portable("partitions")
def test_plain_job_runs(slurm, scenario, lab_place):
    """A batch job runs its script once, completes, and leaves its node in service."""
    # A twin's partition and a site's target bring all of their own options.
    options = () if lab_place else scenario.job_options
    job = slurm.submit(f"#SBATCH {shlex.join(options)}\necho hello")

    job.wait_for("COMPLETED", restarts=0)

    assert job.has_printed("hello")
    assert len(job.runs()) == 1
    # An Epilog that fails drains the node, and the job still reads COMPLETED.
    # On a site the watch sees no nodes, and the guards look at the job's own.
    drained = {it.name: it.reason for it in slurm.watch.look_at_nodes().values() if it.drained}
    assert not drained, f"it left a node drained: {drained}"
