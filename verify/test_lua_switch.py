"""switch/lua, which arrives in Slurm 26.11.

NEVER RUN against Slurm: no release that can be installed has the plugin. They follow its manual.
The scenario's script has only been run under Lua, by tests/lab/test_switch_script.py.
"""

import pytest

pytestmark = pytest.mark.scenario("lua-switch")

# The job's id as step_init saw it, and as job_start put it into the jobinfo.
SHOW_STEP = "srun sh -c 'echo \"step: ${SWITCH_JOB-unset} ${SWITCH_TOKEN-unset}\"'"
JOB_HOOKS = ("job_start", "job_complete", "step_preinit", "step_init", "step_postfini")


@pytest.fixture
def calls(hosts):
    """What the script noted for each call of a hook for one job."""

    def read(hook, job_id, host="*"):
        noted = hosts["ctl"].run(f"cat /lab/switch-{host}-{hook}").stdout.splitlines()
        return [detail for job, detail in (it.split(" ", 1) for it in noted) if job == str(job_id)]

    return read


def completed(slurm, script=SHOW_STEP, **options):
    job = slurm.submit(script, requeue=False, **options)
    job.wait_for("COMPLETED", restarts=0)
    return job


def await_job_complete(slurm, calls, job):
    """It may be called after the job reads COMPLETED."""
    slurm.wait_until(f"job_complete ran for {job}", lambda: calls("job_complete", job.id))


def test_jobinfo_reaches_the_step(slurm):
    """Each job's step gets what job_start returned for that job, and step_init sees its id."""
    for job in [completed(slurm, network="values") for _ in range(2)]:
        assert job.has_printed(f"step: {job.id} {job.id}")


@pytest.mark.parametrize(
    ("network", "jobinfo"),
    [
        (
            "values",
            "{'count'=42,'inner'={'off'=false},'list'={1=1.5,2='two'},'mode'='values','on'=true,"
            "'token'='ID'}",
        ),
        ("empty", "{}"),
    ],
    ids=["values", "empty"],
)
def test_jobinfo_reaches_job_complete_once(slurm, calls, network, jobinfo):
    """job_complete gets job_start's values once and unchanged, nested tables included."""
    job = completed(slurm, network=network)
    await_job_complete(slurm, calls, job)

    # A second call would have come by the time that a later job has had its own.
    await_job_complete(slurm, calls, completed(slurm, network="later"))

    assert calls("job_complete", job.id) == [jobinfo.replace("ID", str(job.id))]


def test_empty_jobinfo_still_gets_the_step_hooks(slurm, calls):
    """An empty table from job_start accepts the job, whose steps then get their hooks."""
    job = completed(slurm, network="empty")

    assert f"step: {job.id} none" in job.output()
    slurm.wait_until("step_postfini ran", lambda: calls("step_postfini", job.id))
    assert len(calls("step_preinit", job.id)) == len(calls("step_init", job.id)) == 1


def test_nil_declines_the_job(slurm, calls):
    """A job for which job_start returns nil runs, and no other hook is called for it."""
    job = completed(slurm, network="decline")

    await_job_complete(slurm, calls, completed(slurm, network="later"))

    assert [hook for hook in JOB_HOOKS if calls(hook, job.id)] == ["job_start"]
    assert "step: unset unset" in job.output()


def test_job_without_network_calls_no_hook(slurm, calls):
    """Only --network turns switch.lua on for a job."""
    job = completed(slurm)

    await_job_complete(slurm, calls, completed(slurm, network="later"))

    assert [hook for hook in JOB_HOOKS if calls(hook, job.id)] == []
    assert "step: unset unset" in job.output()


def test_batch_step_gets_no_step_init(slurm, calls):
    """By default only the steps of srun get step_init, and the batch step does not."""
    job = completed(slurm, f'echo "batch: ${{SWITCH_JOB-unset}}"; {SHOW_STEP}', network="values")

    assert job.output().splitlines() == ["batch: unset", f"step: {job.id} {job.id}"]
    assert len(calls("step_init", job.id)) == 1


def test_controller_does_not_ask_about_special_steps_for_each_job(slurm, calls):
    """The controller does not ask switch.lua about special steps again for each job."""
    completed(slurm, network="first")
    asked = len(calls("setup_special_steps", 0, host="ctl"))

    for _ in range(2):
        await_job_complete(slurm, calls, completed(slurm, network="more"))

    assert asked > 0
    assert len(calls("setup_special_steps", 0, host="ctl")) == asked


def test_output_does_not_harm_job_start(slurm, controller_log):
    """What job_start or its child writes is discarded, and what it prints is logged."""
    job = completed(slurm, network="output")

    assert job.has_printed(f"step: {job.id} {job.id}")
    assert f"printed for job {job.id}" in controller_log.text()
    assert "by a child" not in controller_log.text()


def test_child_that_runs_on_does_not_harm_job_start(slurm):
    """A job's set-up does not wait for a child of job_start that outlasts switch_timeout."""
    job = completed(slurm, network="child")

    assert job.has_printed(f"step: {job.id} {job.id}")


def test_failing_preinit_fails_srun(slurm):
    """A negative status from preinit fails srun with an interconnect error."""
    job = slurm.submit(SHOW_STEP, network="preinit-fails", requeue=False)

    job.wait_for("FAILED")

    assert "Error configuring interconnect" in job.output()
    assert not any(line.startswith("step: ") for line in job.output().splitlines())


def test_lua_error_in_preinit_spares_srun(slurm, calls, expect_lua_error):
    """An error that preinit raises, unlike one that it returns, lets the step run."""
    expect_lua_error("a mistake in the site's script")

    job = completed(slurm, network="preinit-error")

    assert len(calls("step_preinit", job.id)) == 1
    assert job.has_printed(f"step: {job.id} {job.id}")


def test_failing_postfini_drains_the_node(slurm):
    """A failing postfini drains the node, and the node's reason names that hook."""
    job = slurm.submit(SHOW_STEP, network="postfini-fails", nodelist="n1", requeue=False)

    job.wait_for_end()

    assert "switch_g_job_postfini failed" in slurm.wait_for_node("n1", "DRAIN").reason
