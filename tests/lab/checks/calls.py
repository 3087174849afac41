"""The calls that checks are written with, on input that could be taken for a pass."""

import shlex

import pytest

from slurmlab.core.errors import CheckFailed, InputError

pytestmark = pytest.mark.scenario("array-states")


def test_slips_are_refused(slurm):
    array = slurm.submit_array("0-1", "true")
    elsewhere = slurm.submit("echo error", output="/dev/null")
    slips = [
        ("one argument for each word", lambda: slurm.ask("sinfo -h -o %T")),
        ("one argument for each word", lambda: slurm.run("sinfo", "-h -o %T")),
        ("can't read its arguments", lambda: slurm.ask("sinfo", "--nosuch")),
        ("can't read its arguments", lambda: slurm.run("squeue", "|", "grep", "alice").stdout),
        ("can't read its arguments", lambda: slurm.ask("scontrol", "shwo", "job")),
        ("can't read its arguments", lambda: slurm.dry_run(partiton="main")),
        ("neither true nor false", lambda: slurm.wait_until("x", lambda: slurm.run("false"))),
        ("without calling it", lambda: array.wait_until("run", lambda it: it.time)),
        ("by name", lambda: slurm.submit("true", "--partition=nosuch")),
        ("needs a state", lambda: array.wait_for(restarts=0)),
        ("needs a text", lambda: array.wait_for_output("")),
        ("1 or more", lambda: array.wait_for_start(0)),
        ("needs the tasks' states", lambda: array.wait_for_tasks(COMPLETED=[])),
        ("at least one of the views", lambda: array.wait_for_tasks([], PENDING=[0, 1])),
        ("Did you mean sacct", lambda: array.wait_for_tasks("sact", PENDING=[0, 1])),
        ("can't be both", lambda: array.wait_for_tasks(FAILED=[0], COMPLETED=[0, 1])),
        ("prints to /dev/null", elsewhere.output),
    ]
    for message, slip in slips:
        with pytest.raises(InputError, match=message):
            slip()


def test_an_indented_script_is_read_as_it_looks(slurm):
    assert "nvalid partition" in slurm.refusal("""
        #SBATCH --partition=nosuch
        true
    """)
    job = slurm.submit("""
        #SBATCH --comment=mine
        cat <<EOF
        #SBATCH --comment=another
        EOF
        echo after
    """)
    array = slurm.submit_array(
        "0-1",
        """
        #!/usr/bin/env python3
        #SBATCH --comment=tasks
        import os
        raise SystemExit(int(os.environ["SLURM_ARRAY_TASK_ID"]))
        """,
    )

    assert job.wait_for("COMPLETED").fields["Comment"] == "mine"
    assert job.output() == "#SBATCH --comment=another\nafter\n"
    array.wait_for_tasks(COMPLETED=[0], FAILED=[1])
    assert array.record().fields["Comment"] == "tasks"


def test_a_wait_for_an_array_is_for_every_task(slurm_lab):
    gate = slurm_lab.gate()
    sbatch = ("sbatch", "--parsable", "--output=/dev/null", "--array=0-2", "--wrap")
    job = slurm_lab.job(slurm_lab.slurm.must(*sbatch, f"bash -c {shlex.quote(gate.wait)}"))
    job.wait_for("RUNNING")
    gate.open(0, 2)
    job.wait_until("end", lambda it: it.is_final or it.tasks == "1")

    assert job.record().state == "RUNNING"
    with pytest.raises(CheckFailed, match="task 1 is RUNNING"):
        job.wait_for("COMPLETED", timeout=0)
    gate.open()
    job.wait_for("COMPLETED")
    assert sorted(it.job for it in job.attempts()) == [f"{job.id}_{task}" for task in range(3)]


def test_one_failed_task_decides(slurm):
    script = '[ "$SLURM_ARRAY_TASK_ID" != 1 ]'
    for job in slurm.submit(script, array="0-2"), slurm.submit(f"#SBATCH -a 0-2\n{script}"):
        assert job.wait_for_end().state == "FAILED"
        with pytest.raises(CheckFailed, match="task 1 ended FAILED"):
            job.wait_for("COMPLETED")


def test_a_task_that_leaves_no_record_did_not_complete(slurm):
    array = slurm.submit_array("0-2", "true", hold=True)
    array.cancel_task(1)
    array.release()

    with pytest.raises(CheckFailed, match=r"task 1 (left no record|ended CANCELLED)"):
        array.wait_for("COMPLETED")
    array.wait_for("COMPLETED", "CANCELLED")

    emptied = slurm.submit_array("0-1", "true", hold=True)
    emptied.cancel_task(0)
    emptied.cancel_task(1)
    emptied.wait_for("CANCELLED")


def test_a_wait_for_a_heterogeneous_job_is_for_every_component(slurm):
    job = slurm.submit("#SBATCH --ntasks=1\n#SBATCH hetjob\n#SBATCH --ntasks=1\ntrue")

    job.wait_for("COMPLETED")

    assert sorted(it.part for it in job.records()) == ["component 0", "component 1"]
    assert sorted(it.job for it in job.attempts()) == [f"{job.id}+0", f"{job.id}+1"]
