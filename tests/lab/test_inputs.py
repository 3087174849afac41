"""What users write, from the command line to the running Slurm."""

import json

import pytest
from ansible.parsing.vault import VaultLib, VaultSecret
from driver import run

CHECK = """
import pytest

@pytest.mark.scenario("my,own")
def test_the_setting_is_in_force(slurm):
    assert "bf_max_job_user=5" in slurm.run("scontrol", "show", "config").stdout
"""


def test_a_misspelt_option_is_refused_before_a_lab_starts(lab):
    said = lab.refused("lab", slurm_conf={"SchedulerParameters": ["bf_intervall=30"]})

    assert "Did you mean bf_interval?" in said
    assert lab.result()["verdict"] == "inconclusive"
    assert not lab.leftovers()


@pytest.mark.slow
def test_a_file_in_slurms_own_syntax_takes_effect(lab):
    mine = lab.folder / "mine.conf"
    mine.write_text("# Ours\nSchedulerParameters=bf_window=90,\\\nbf_continue\nkillwait=7\n")

    said = lab.play("up", slurm_conf=mine, checks="verify").text

    config = lab.shell("scontrol show config").text
    assert "SchedulerParameters = bf_window=90,bf_continue " in config
    assert "KillWait = 7 sec" in config
    assert "up.yml does not use lab_checks" in said


@pytest.mark.slow
def test_a_vault_and_paths_with_commas_reach_the_checks(lab):
    own = lab.scenario(
        "my,own", {"scenario.yml": "slurm_conf: {SchedulerParameters: [bf_contnue]}"}
    )
    checks = lab.scenario("my,checks", {"test_mine.py": CHECK})
    secret = VaultLib([("default", VaultSecret(b"sesame"))]).encrypt("bf_max_job_user=5").decode()
    mine, password = lab.folder / "mine.yml", lab.folder / "password"
    mine.write_text(f"SchedulerParameters: [no_env_cache, !vault {json.dumps(secret)}]")
    password.write_text("sesame")
    variables = {"scenarios": [own], "checks": [checks], "mounts": [checks], "slurm_conf": mine}

    said = run(*lab.argv("lab", variables), f"--vault-password-file={password}", check=True).text

    assert list(lab.checks("passed")) == ["test_the_setting_is_in_force"]
    for words in ("no_env_cache has no effect: it was last in 24.11", "Did you mean bf_continue?"):
        assert words in said
        assert words in " ".join(lab.result()["notes"])
