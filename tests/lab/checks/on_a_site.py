"""A site's own checks: some that are right, and some that were written with a lab in mind."""

import pytest

reading = pytest.mark.portable("cluster", on=("site",))
portable = pytest.mark.portable()
GREEDY = {"partition": "high", "exclusive": True}


@reading
def test_reads(slurm):
    assert "main" in slurm.must("sh", "-c", "scontrol show partition | grep PartitionName")


@reading
def test_sees_the_nodes(slurm):
    assert [it.name for it in slurm.nodes()] == ["n1", "n2", "n3"]


@portable
def test_holds_and_releases(slurm):
    job = slurm.submit("#SBATCH --comment=mine\nsrun true", hold=True)
    assert job.record().is_held
    job.release()
    job.wait_for("COMPLETED")


@portable
def test_as_root(admin):
    assert admin.must("id", "-un") == "root\n"


@portable
def test_as_bob(request):
    assert request.getfixturevalue("slurm_as")("bob").must("id", "-un") == "bob\n"


def test_unmarked(slurm):
    slurm.submit().wait_for("COMPLETED")


@reading
def test_cancels_by_hand(slurm):
    slurm.must("scancel", "--me")


@reading
def test_submits_by_hand(slurm):
    assert slurm.run("bash", "-lc", "cd /tmp; sbatch -p high --exclusive --wrap true").ok


@portable
def test_submits_from_a_job(slurm):
    slurm.submit("sbatch -p high --exclusive --wrap true").wait_for("COMPLETED")


@portable
def test_goes_higher(slurm):
    slurm.submit(**GREEDY).wait_for("COMPLETED")


@portable
def test_goes_higher_when_released(slurm):
    job = slurm.submit(hold=True, **GREEDY)
    job.release()
    job.wait_for("COMPLETED")


@portable
def test_goes_to_another_cluster(slurm):
    slurm.submit("#SBATCH -Mother\ntrue").wait_for("COMPLETED")


@portable
def test_expects_a_refusal(slurm):
    assert "not allowed" in slurm.refusal(**GREEDY)
