"""Run with: slurmlab run --roles examples/roles/job_rules --checks examples/roles"""


def test_default_time_limit(slurm):
    """A job that asks for no time limit gets half an hour, and another keeps its own."""
    plain, own = slurm.submit(), slurm.submit(time=5)

    assert plain.wait_for("COMPLETED").fields["TimeLimit"] == "00:30:00"
    assert own.wait_for("COMPLETED").fields["TimeLimit"] == "00:05:00"


def test_scratch_folder(slurm):
    """A job has a scratch folder of its own on each of its nodes."""
    job = slurm.submit('srun touch "/var/tmp/job-$SLURM_JOB_ID/mine"', nodes=2)

    job.wait_for("COMPLETED")
