from pathlib import Path

import pytest
import tinyq


def test_a_job_sees_my_code_and_writes_beside_me(slurm_lab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    job_id = tinyq.submit(f"cp {tinyq.__file__} copy.py")

    slurm_lab.job(job_id).wait_for("COMPLETED")
    assert Path("copy.py").read_text() == Path(tinyq.__file__).read_text()


def test_over_ssh(slurm_lab):
    job_id = tinyq.submit("exit 3", via=["ssh", "-F", slurm_lab.ssh_config, slurm_lab.ssh_host])

    assert slurm_lab.job(job_id).wait_for("FAILED").exit_code == "3:0"


def test_an_outage_is_not_an_end(slurm_lab):
    job = slurm_lab.submit(slurm_lab.gate().wait)
    job.wait_for_start()

    start_again = slurm_lab.stop("slurmctld")

    assert tinyq.state(job.id) == "UNKNOWN"
    start_again()
    assert tinyq.state(job.id) == "RUNNING"


def test_a_job_is_lost_with_its_node(slurm_lab):
    job = slurm_lab.submit(slurm_lab.gate().wait, requeue=False)

    slurm_lab.fail_node(job.wait_for_start().node)

    job.wait_for("NODE_FAIL")
    assert tinyq.state(job.id) == "NODE_FAIL"


@pytest.mark.scenario("preempt-requeue")
def test_a_preempted_job_comes_back(slurm_lab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gate = slurm_lab.gate()
    job = slurm_lab.job(tinyq.submit(gate.wait))

    slurm_lab.preempt(job)
    gate.open()

    job.wait_for("COMPLETED", restarts=1)
    assert tinyq.state(job.id) == "COMPLETED"


@pytest.mark.scenario("preempt-qos")
def test_a_job_can_be_preempted_for_good(slurm_lab):
    job = slurm_lab.submit(slurm_lab.gate().wait)

    slurm_lab.preempt(job)

    job.wait_for("PREEMPTED")
    assert tinyq.state(job.id) == "PREEMPTED"
