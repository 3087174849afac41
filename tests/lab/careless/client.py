"""A client that is right in every situation, but for the one flaw that flaws.json gives its user.

Each situation has a user of its own, so one run of the kit tries many flaws.
"""

import json
import os
import re
import subprocess
import sys
import time
import uuid
from datetime import datetime
from pathlib import Path

FLAW, _, STATE = (
    json.loads(Path("flaws.json").read_text()).get(os.environ["USER"], "").partition(":")
)
ARRAY, SCRIPT = os.environ["SLURMLAB_ARRAY"], os.environ["SLURMLAB_SCRIPT"]
FINAL = {"CANCELLED", "COMPLETED", "FAILED", "NODE_FAIL", "PREEMPTED", "TIMEOUT"}
BEGAN = int(time.time())
DISABLED = "disabled"

if FLAW != "keeps-filters":
    os.environ.pop("SQUEUE_PARTITION", None)
if FLAW != "keeps-time-format":
    os.environ.pop("SLURM_TIME_FORMAT", None)
if FLAW == "ends-at":
    FINAL.add(STATE)
if FLAW == "waits-at":
    FINAL.remove(STATE)


def run(*argv):
    seconds = 3 if FLAW == "kills-slow-queries" else None
    try:
        return subprocess.run(argv, capture_output=True, text=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(argv, 1, "", "")


def answer(has_succeeded):
    if FLAW == "prints-a-flood":
        subprocess.run("yes | head -c 300M; yes | tr -d '\\n' | head -c 300M >&2", shell=True)
    print("succeeded" if has_succeeded else "failed")
    sys.exit()


def submit():
    name = f"--job-name={uuid.uuid4()}"
    sbatch = ["sbatch", "--parsable", name, f"--wrap={SCRIPT}", *[f"--array={ARRAY}"] * bool(ARRAY)]
    if FLAW == "never-polls":
        answer(not run(*sbatch, "--wait").returncode)
    done = run(*sbatch)
    if FLAW == "takes-any-number":
        return int(re.search(r"\d+", done.stderr + done.stdout)[0])
    if FLAW == "takes-the-whole-line":
        return int(done.stdout)
    if done.returncode and FLAW == "submits-again":
        return submit()
    if done.returncode and FLAW == "gives-up-submitting":
        answer(False)
    while not done.stdout:
        time.sleep(1)
        done = run("squeue", "--all", "--noheader", "--format=%F", name.replace("job-", ""))
    return int(done.stdout.split()[0].partition(";")[0])


def queue(job):
    """Each task's state by the controller, or None if it does not answer."""
    which = ["--me"] if FLAW == "misses-hidden-partitions" else ["--all", f"--jobs={job}"]
    done = run("squeue", "--noheader", "--states=all", "--format=%i|%A|%T", *which)
    if done.returncode and "Invalid job id" not in done.stderr:
        assert FLAW != "needs-the-controller", done.stderr
        return {} if FLAW == "takes-silence-for-an-end" else None
    rows = [line.split("|") for line in done.stdout.splitlines() if "|" in line]
    if FLAW == "reads-the-own-id":
        rows = [row for row in rows if int(row[1]) == job]
    if FLAW == "skips-folded-rows":
        rows = [row for row in rows if "[" not in row[0]]
    if FLAW == "chokes-on-folded-rows":
        rows.sort(key=lambda row: int(row[0].rpartition("_")[2]))
    return {task: state for task, _, state in rows}


def accounts(job):
    """Each task's state by accounting, or None if it does not answer."""
    done = run("sacct", "-XnP", f"--jobs={job}", "--format=JobID,State,Submit")
    if done.returncode:
        assert FLAW != "needs-accounting", done.stderr
        return DISABLED if "is disabled" in done.stderr else None
    states = {}
    for task, state, submitted in (line.split("|") for line in done.stdout.splitlines()):
        if datetime.fromisoformat(submitted).timestamp() >= BEGAN or FLAW == "believes-old-rows":
            states[task] = state if FLAW == "keeps-the-canceller" else state.split()[0]
    return states


def outcome(states):
    """Whether the job has succeeded, or None while it goes on."""
    if not isinstance(states, dict) or not states or not FINAL.issuperset(states.values()):
        return None
    if FLAW == "reads-the-last-task":
        return states[max(states)] == "COMPLETED"
    return set(states.values()) == {"COMPLETED"} or FLAW == "takes-any-end-for-success"


def poll(job):
    if FLAW == "asks-only-accounting":
        return outcome(accounts(job))
    queued = queue(job)
    if FLAW in ("asks-only-the-controller", "asks-accounting-once"):
        has_succeeded = outcome(queued)
        is_confirmed = FLAW == "asks-accounting-once" and (has_succeeded or queued == {})
        return bool(outcome(accounts(job))) if is_confirmed else has_succeeded
    accounted = accounts(job)
    if (misled := mislead(job, queued, accounted)) is not None:
        return misled
    if FLAW == "keeps-the-canceller":
        return outcome(accounted)
    if FLAW == "waits-for-output" and not Path(f"slurm-{job}.out").exists():
        return None
    if FLAW == "waits-for-every-task" and len(queued) < 4:
        return None
    if queued == {} and accounted == DISABLED:
        return None if FLAW == "waits-for-a-forgotten-job" else False
    return outcome(accounted if queued == {} else queued)


def mislead(job, queued, accounted):
    """The answer that the flaw gives before its time, if it does."""
    empty_is_an_end = ("keeps-filters", "misses-hidden-partitions", "takes-silence-for-an-end")
    if queued == {} and FLAW in (*empty_is_an_end, "takes-gone-for-success"):
        return True
    if queued == {} and FLAW == "takes-gone-for-failure":
        return False
    if accounted == {} and FLAW == "needs-a-row":
        return False
    if FLAW == "believes-accounting" and STATE in accounted.values():
        return False
    if FLAW == "believes-old-rows":
        return outcome(accounted)
    if FLAW == "gives-up-on" and STATE in queued.values() and time.time() > BEGAN + 20:
        run("scancel", str(job))
        return False
    if FLAW == "answers-slowly-at" and STATE in queued.values():
        time.sleep(3)
        accounts(job)
        time.sleep(8)
        return True
    if FLAW == "ends-at-a-lost-task" and any("," in task for task in queued):
        return False
    return None


jobs = [submit() for _ in range(int(os.environ["SLURMLAB_COPIES"]))]
if FLAW == "answers-at-once":
    answer(True)
outcomes = dict.fromkeys(
    {"watches-the-first": jobs[:1], "watches-the-last": jobs[1:]}.get(FLAW, jobs)
)
while None in outcomes.values():
    time.sleep(1)
    outcomes = {job: poll(job) if it is None else it for job, it in outcomes.items()}
answer(all(outcomes.values()))
