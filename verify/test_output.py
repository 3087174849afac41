"""The shape of what commands print, which is what tools parse."""

import json

import pytest

from slurmlab.jobs.commands import require_answer

pytestmark = pytest.mark.scenario("plain")


def run_failing_job(slurm):
    job = slurm.submit("exit 3")
    job.attempts()
    return job


def test_text_output_names_the_job_and_its_end(slurm, observe):
    """squeue, sacct and scontrol agree on a job and its end, in their default forms."""
    ended_job = run_failing_job(slurm)
    squeue = slurm.must("squeue", "--states=all", f"--jobs={ended_job.id}").splitlines()
    sacct = slurm.must("sacct", "--parsable2", f"--jobs={ended_job.id}").splitlines()
    record = ended_job.record()

    observe("squeue: columns", " ".join(squeue[0].split()))
    observe("sacct: columns", sacct[0])
    observe("sinfo: columns", " ".join(slurm.must("sinfo").splitlines()[0].split()))
    observe("scontrol show job: fields", record.fields)
    observe("scontrol show node: fields", slurm.node("n1").fields)
    queued = dict(zip(squeue[0].split(), squeue[1].split(), strict=True))
    accounted = dict(zip(sacct[0].split("|"), sacct[1].split("|"), strict=True))
    assert (queued["JOBID"], queued["ST"]) == (str(ended_job.id), "F")
    assert (accounted["State"], accounted["ExitCode"]) == ("FAILED", "3:0")
    assert (record.state, record.exit_code) == ("FAILED", "3:0")


@pytest.mark.parametrize(
    ("command", "state_key", "options"),
    [("squeue", "job_state", ["--states=all"]), ("sacct", "state", [])],
    ids=["squeue", "sacct"],
)
def test_json_output(slurm, expected, observe, command, state_key, options):
    """From 21.08, --json gives the job with its state. Before, the option is refused."""
    ended_job = run_failing_job(slurm)
    done = require_answer(slurm.run(command, "--json", f"--jobs={ended_job.id}", *options), command)

    observe(f"{command} --json", "works" if done.ok else "is not an option")
    if not expected["json_output"]:
        assert "unrecognized option '--json'" in done.stderr
        return
    assert done.ok, done.stderr
    document = json.loads(done.stdout)
    assert "jobs" in document, done.output
    (job,) = (job for job in document["jobs"] if job["job_id"] == ended_job.id)
    observe(f"{command} --json: top-level keys", document)
    observe(f"{command} --json: keys of a job", job)
    observe(f"{command} --json: a failed job's {state_key}", json.dumps(job[state_key]))
    observe(f"{command} --json: its exit_code", json.dumps(job["exit_code"]))
    assert '"FAILED"' in json.dumps(job[state_key])
