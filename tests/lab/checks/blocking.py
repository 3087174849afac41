"""Keeps a run in the middle of a check until the test makes /lab/go."""


def test_waits(slurm):
    job = slurm.submit("touch /lab/waiting; until [ -e /lab/go ]; do sleep 0.2; done")
    job.wait_for("COMPLETED", timeout=600)
