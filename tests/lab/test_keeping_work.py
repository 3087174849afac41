"""A user's edits, jobs and records: saved before a switch, and back after a reboot."""

import re
import shutil
from pathlib import Path

import pytest
from driver import docker, wait_until

from slurmlab.core.paths import project_cache

SCENARIO = """
accounts: {science: {}}
users: {carol: {account: science}}
reservations: {later: {StartTime: "2099-01-01", Duration: 60, Users: root, Nodes: n2}}
"""
EDIT = "echo KillWait=9 >>/etc/slurm/slurm.conf && echo mine >/etc/slurm/notes.txt"
HOLD = "sbatch --parsable --hold --job-name=held --wrap 'echo my script'"
RUN = "sbatch --parsable --job-name=busy --wrap 'touch started; tail -f /dev/null'"
RECORDS = "sacct --allusers -nXP --format=JobName,State"


@pytest.fixture(autouse=True)
def _remove_what_was_saved(lab):
    yield
    for folder in saved_folders(lab):
        shutil.rmtree(folder)


def saved_folders(lab):
    return list((project_cache() / "saved").glob(f"{lab.name}-*"))


def folder_named_in(text):
    return Path(re.search(r"Saved from the lab \S+ in (\S+):", text)[1])


def start_jobs(lab):
    """Returns the ids of a running job and a held one. A third has ended, and is on record."""
    running = lab.shell(f"srun --job-name=done true && {RUN}").text
    ready = f"test -e started && {RECORDS} | grep done.COMPLETED"
    wait_until(lambda: not lab.shell(ready, check=False).returncode, "the jobs")
    return running, lab.shell(HOLD).text


def test_a_stopped_lab_comes_back_and_a_switch_saves_it_first(lab):
    lab.play("up", scenario=lab.scenario("mine", {"scenario.yml": SCENARIO}))
    lab.shell(f"{EDIT} && sacctmgr -i add qos urgent", user="root")
    running, held = start_jobs(lab)
    docker("stop", *lab.containers())

    said = lab.play("up").text

    assert "It is back in the scenario mine" in said
    assert f"or cancelled: {running}." in said
    assert not saved_folders(lab)
    assert lab.shell(f"squeue -h -j {held} -o %r").text == "JobHeldUser"
    assert "done|COMPLETED" in lab.shell(RECORDS).text
    assert "KillWait = 9" in lab.shell("scontrol show config").text
    lab.shell("timeout 120 srun true", user="carol")
    lab.shell("srun test -e started")

    said = lab.pytest("verify", "-k", "test_step_spans_two_nodes").text

    assert lab.result()["verdict"] == "passed"
    assert "your changes to /etc/slurm/notes.txt, /etc/slurm/slurm.conf, qos, settings;" in said
    assert f"{held} (held, of alice)" in said.partition("Ended these waiting jobs")[2]
    lab.play("down")
    folder = folder_named_in(said)
    assert saved_folders(lab) == [folder]
    assert folder.stat().st_mode & 0o077 == 0
    assert "KillWait=9" in (folder / "config/slurm.conf").read_text()
    assert (folder / "config/notes.txt").read_text() == "mine\n"
    assert "urgent" in (folder / "qos.txt").read_text()
    assert "|done|" in (folder / "accounting.txt").read_text()
    assert "'done'" in (folder / "accounting.sql").read_text()
    assert "echo my script" in next(folder.glob(f"state/*/job.{held}/script")).read_text()
    assert "StoragePass" not in (folder / "slurmdbd.conf").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("slurm", ["26.05", "20.11"])
def test_a_killed_lab_comes_back_unchanged(lab, slurm):
    mine = lab.scenario("mine", {"scenario.yml": SCENARIO})
    lab.play("up", slurm=slurm, scenario=mine)
    _, held = start_jobs(lab)
    is_saved = "grep -q held /var/lib/slurm/slurmctld/job_state"
    wait_until(lambda: not lab.shell(is_saved, user="root", check=False).returncode, "a state save")

    docker("kill", *lab.containers())
    docker("rm", f"{lab.name}-n2")
    lab.play("scenario", scenario=mine)
    assert "changed=0" in lab.play("up", slurm=slurm, scenario=mine).text
    docker("kill", *lab.containers())
    lab.play("up")

    assert "done|COMPLETED" in lab.shell(RECORDS).text
    lab.shell(f"scontrol release {held} && timeout 120 srun --dependency=afterok:{held} true")
    assert not saved_folders(lab)


@pytest.mark.slow
def test_a_playbook_says_what_it_saved_and_ended(lab):
    lab.play("up")
    assert "Saved" not in lab.play("scenario", slurm_conf={"KillWait": 7}).text
    running, held = start_jobs(lab)
    bad = lab.scenario("bad", {"scenario.yml": "slurm_conf: {Prolog: /bin/false}"})

    said = lab.refused("scenario", scenario=bad)

    assert f"running jobs of the lab {lab.name}: {running} (busy, of alice)." in said
    assert f"or cancelled: {running}." in said
    assert "waiting jobs" not in said

    lab.shell("scontrol update PartitionName=main MaxTime=1", user="root")
    said = lab.play("up", slurm_conf={"KillWait": 7}).text

    assert f"{held} (held, of alice)" in said
    assert "MaxTime=00:01:00" in (folder_named_in(said) / "partitions.txt").read_text()

    lab.shell("echo Nonsense=1 >>/etc/slurm/slurm.conf", user="root")
    docker("stop", *lab.containers())
    said = lab.play("up").text

    assert "can't go on as it was" in said
    assert "Nonsense=1" in (folder_named_in(said) / "config/slurm.conf").read_text()
    lab.shell("timeout 120 srun -N2 true")


@pytest.mark.slow
def test_a_job_outlives_a_stop_of_the_controller_alone(lab):
    lab.play("up", slurm="22.05")
    running, _ = start_jobs(lab)
    docker("stop", f"{lab.name}-ctl")

    assert "went down" not in lab.play("up").text

    record = lab.shell(f"scontrol show job {running}").text
    assert "JobState=RUNNING" in record
    assert "Restarts=0" in record
