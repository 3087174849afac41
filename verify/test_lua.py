"""The Lua plugins of released Slurm."""

import re

import pytest


@pytest.mark.scenario("lua-submit")
def test_job_submit_rejects_with_its_message(slurm, observe):
    """job_submit.lua refuses a job in its own words, and accepts one at the limit."""
    message = slurm.refusal(time=61)

    observe("sbatch's message", message)
    assert "jobs may run for at most 60 minutes" in message
    slurm.submit(time=60).wait_for("COMPLETED")


@pytest.mark.scenario("lua-submit")
def test_job_submit_changes_a_job(slurm):
    """job_submit.lua gives a time limit to a job that has none."""
    job = slurm.submit()

    assert job.wait_for("COMPLETED").fields["TimeLimit"] == "00:10:00"


@pytest.mark.scenario("lua-submit")
def test_job_submit_guards_a_modification(slurm, admin, observe):
    """slurm_job_modify refuses the owner a change that it allows an admin."""
    job = slurm.submit(hold=True, comment="original")
    change = ("scontrol", "update", f"JobId={job.id}", "Comment=changed")

    refused = slurm.ask(*change)

    observe("scontrol's message", refused.stderr)
    assert not refused.ok, "the owner's change was accepted"
    assert job.record().fields["Comment"] == "original"
    admin.must(*change)
    job.release()
    assert job.wait_for("COMPLETED").fields["Comment"] == "changed"


@pytest.mark.scenario("lua-submit")
def test_error_in_job_submit(slurm, expect_lua_error, expected, observe):
    """An error that job_submit.lua raises is logged, and does not take the controller down."""
    expect_lua_error("a mistake in the site's script")
    if expected["submission_when_job_submit_raises"] == "accepted":
        unchecked = slurm.submit(label="unchecked", comment="crash", time=600)
        assert unchecked.wait_for("COMPLETED").fields["TimeLimit"] == "10:00:00"
    else:
        message = slurm.refusal(comment="crash")
        observe("sbatch's message", message)
        assert "submission failed" in message

    slurm.submit(label="next").wait_for("COMPLETED")


@pytest.mark.scenario("lua-cli-filter")
def test_cli_filter_sets_a_default(slurm):
    """A default from cli_filter.lua holds unless the user gives the option."""
    jobs = [slurm.submit(), slurm.submit(comment="mine")]

    comments = [job.wait_for("COMPLETED").fields.get("Comment") for job in jobs]

    assert comments == ["site-default", "mine"]


@pytest.mark.scenario("lua-cli-filter")
def test_cli_filter_refuses_before_the_controller_is_asked(slurm, observe):
    """A job that cli_filter.lua refuses never reaches the controller, and uses up no job id."""

    def submissions():
        found = re.search(r"REQUEST_SUBMIT_BATCH_JOB .*?count:(\d+)", slurm.must("sdiag"))
        return int(found[1]) if found else 0

    earlier = submissions()
    before = slurm.submit()
    message = slurm.refusal(comment="forbidden")
    after = slurm.submit()

    observe("sbatch's message", message)
    assert "that comment is not allowed here" in message
    assert after.id == before.id + 1
    assert submissions() == earlier + 2
    for job in (before, after):
        job.wait_for("COMPLETED")


@pytest.mark.scenario("lua-jobcomp")
def test_jobcomp_gets_each_job_once(slurm, controller_log):
    """jobcomp.lua gets each job once, with its id, name and exit code."""
    job = slurm.submit("exit 3", job_name="doomed")
    job.wait_for("FAILED")
    later = slurm.submit(label="later")
    later.wait_for("COMPLETED")

    def records(of):
        return re.findall(rf"ended: job {of.id}, (.*)", controller_log.text())

    # A second record would have come by the time that a later job has had its own.
    slurm.wait_until("jobcomp.lua got the later job", lambda: records(later))
    assert records(job) == ["doomed, exit 3"]


@pytest.mark.scenario("lua-burst-buffer")
def test_burst_buffer_stages_around_the_script(slurm, hosts):
    """burst_buffer.lua runs three stages before the job's script, and three after it."""
    job = slurm.submit('#BB_LUA stage=all\ncat "/lab/buffer-$SLURM_JOB_ID"')
    journal = hosts["ctl"].file(f"/lab/buffer-{job.id}")

    job.wait_for("COMPLETED")

    before = ["setup", "data_in", "pre_run"]
    assert job.output().split() == before
    slurm.wait_until("the buffer was torn down", lambda: "teardown" in journal.content_string)
    assert journal.content_string.split() == [*before, "post_run", "data_out", "teardown"]
