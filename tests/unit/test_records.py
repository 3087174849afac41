from hypothesis import given
from hypothesis import strategies as st

from slurmlab.jobs.commands import option_words
from slurmlab.jobs.observations import normalise
from slurmlab.slurm.records import Attempt, JobRecord, NodeRecord, parse_config

JOB = """\
JobId=7 ArrayJobId=5 ArrayTaskId=2 JobName={text}
   Priority={priority} Nice=0
   JobState=PENDING Reason=JobHeldUser Dependency=(null)
   Requeue=1 Restarts=1 BatchFlag=1 Reboot=0 ExitCode=0:0
   StartTime=1798744588 EndTime=Unknown
   ReqNodeList=(null) ExcNodeList=(null)
   NodeList=n[1-2]
   Comment={text}

"""
lookalikes = st.lists(
    st.sampled_from(
        ["JobState=COMPLETED", "Priority=9", "JobId=1", "JobName=x", "a", "=", "Reason="]
    )
).map(" ".join)


@given(lookalikes, st.integers(0, 2**32), st.integers(1, 3))
def test_users_text_is_never_taken_for_a_field(text, priority, copies):
    records = JobRecord.parse_all(JOB.format(text=text, priority=priority) * copies)
    assert len(records) == copies
    for job in records:
        assert (job.id, job.array_id, job.tasks, job.state) == (7, 5, "2", "PENDING")
        assert (job.priority, job.reason, job.nodes) == (priority, "JobHeldUser", ["n1", "n2"])
        assert (job.fields["JobName"], job.fields["Comment"]) == (text, text)
        assert (job.time("StartTime"), job.time("EndTime")) == (1798744588, None)


def test_an_empty_queue_has_no_records():
    assert JobRecord.parse_all("No jobs in the system\n") == []


@given(lookalikes.filter(bool), st.sampled_from(["DOWN*+DRAIN", "DOWN+DRAIN+NOT_RESPONDING"]))
def test_a_node_reads_the_same_in_every_release(reason, state):
    (node,) = NodeRecord.parse_all(f"NodeName=n1\n   State={state}\n   Reason={reason} [root@17]\n")
    assert node.flags == {"DOWN", "DRAIN", "NOT_RESPONDING"}
    assert node.reason == reason


@given(st.integers(0, 70000))
def test_accounting_names_who_cancelled(uid):
    (row,) = Attempt.parse_all(f"5_1|CANCELLED by {uid}|0:0|None assigned|None|17\n")
    assert (row.state, row.cancelled_by, row.node, row.start, row.end) == (
        "CANCELLED",
        uid,
        None,
        None,
        17,
    )


def test_config_keeps_values_whole():
    text = "Configuration data as of 17\nAuthInfo    = cred_expire=5\nEpilog = \n"
    assert parse_config(text) == {"AuthInfo": "cred_expire=5", "Epilog": ""}


def test_options_become_sbatchs():
    options = {"time_min": 0, "hold": True, "requeue": False, "exclusive": False, "qos": None}
    assert option_words(options) == ["--time-min=0", "--hold", "--no-requeue"]
    assert option_words({"nodelist": ["n1", "n2"]}) == ["--nodelist=n1,n2"]


def test_observations_lose_ids_times_and_nodes_but_keep_exit_codes():
    text = "*** JOB 3 ON n2 CANCELLED AT 2026-12-31T19:45:40 *** exit 3"
    assert normalise(text, [3]) == "*** JOB ID ON NODE CANCELLED AT TIME *** exit 3"
