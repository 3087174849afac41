"""Slips that a check's author makes. None may pass unchecked, or be blamed on Slurm."""

import pytest


def test_forgets_the_scenario_with_the_hook(slurm, prolog):
    prolog.fail(attempts=1)
    slurm.submit().wait_for("COMPLETED")


def test_misspells_an_option_to_be_refused(slurm):
    slurm.refusal(partiton="main")


def test_gives_a_bad_value_to_be_refused(slurm):
    slurm.refusal(time="2 days")


def test_misspells_an_option(slurm):
    slurm.submit(partiton="main")


def test_misspells_a_job_state(slurm):
    slurm.submit().wait_for("COMPLETE")


def test_misspells_a_task_state(slurm):
    slurm.submit_array("0", "true").wait_for_tasks(COMPLETE=[0])


def test_misspells_a_node_state(slurm):
    slurm.wait_for_node("n1", "IDEL", timeout=1)


def test_writes_states_in_small_letters(slurm):
    slurm.submit().wait_for("completed")
    slurm.submit_array("0", "true").wait_for_tasks(completed=[0])
    slurm.wait_for_node("n1", "idle")


@pytest.mark.scenario("requeue-prolog")
def test_means_to_show_that_no_prolog_ran(slurm, prolog):
    prolog.fail(attempts=1)
    job = slurm.submit(hold=True)
    job.cancel()
    job.wait_for("CANCELLED")
    assert prolog.hosts(job) == []
