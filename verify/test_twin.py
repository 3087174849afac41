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
