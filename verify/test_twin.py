"""What only a twin is asked. Its other checks are those marked `portable`."""

import pytest


@pytest.mark.portable("cluster", on=("twin",))
def test_slurm_takes_every_setting(lab_bench, lab_place, observe):
    """This Slurm refuses nothing in the site's slurm.conf. What it only warns of is listed."""
    record = lab_place.subject.record
    if record.slurm != lab_bench.lab.version:
        pytest.skip(
            f"the twin was made for Slurm {record.slurm}. Use lab_site_conf to ask this one"
        )

    for how in ("refuses", "warns of"):
        observe(f"settings that it {how}", {it.what for it in record.findings if it.how == how})
    refused = [
        f"{it.where}: {it.what}: {it.words}" for it in record.findings if it.how == "refuses"
    ]
    if refused:
        pytest.fail("\n".join(refused))


@pytest.mark.portable("reserved partitions", on=("twin",))
def test_job_runs_in_a_reservation(slurm, admin, lab_place):
    """A partition with ReqResv runs a job, inside a stand-in reservation."""
    options = lab_place.subject
    terms = ("Users=alice", "StartTime=now", "Duration=60", "Nodes=ALL", "Flags=PART_NODES")
    admin.must(
        "scontrol", "create", "ReservationName=standin", f"PartitionName={lab_place.name}", *terms
    )
    try:
        job = slurm.submit("echo hello", **options, reservation="standin")

        assert job.wait_for("COMPLETED", restarts=0).fields["Partition"] == lab_place.name
        assert job.has_printed("hello")
    finally:
        # Slurm keeps a reservation that a job still wants.
        admin.run("scancel", "--reservation=standin")
        slurm.wait_until(
            "the reservation was deleted",
            lambda: admin.run("scontrol", "delete", "ReservationName=standin").ok,
        )
