"""The poller's reading of given output. verify/test_arrays.py puts it before real arrays."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slurmlab.poller import ArrayPoller, Reply
from slurmlab.poller.rows import Rows, UnreadableRow, task_ids

FORGOTTEN = Reply(1, "", "slurm_load_jobs error: Invalid job id specified")
DOWN = Reply(1, "", "error: Unable to contact slurm controller")
NO_ACCOUNTING = Reply(1, "", "Slurm accounting storage is disabled")
GROUPS = {
    "running": "RUNNING SUSPENDED RESIZING COMPLETING SIGNALING STOPPED STAGE_OUT",
    "pending": "PENDING CONFIGURING REQUEUED SPECIAL_EXIT REQUEUE_HOLD RESV_DEL_HOLD",
    "failed": "FAILED BOOT_FAIL NODE_FAIL OUT_OF_MEMORY",
    "cancelled": "CANCELLED PREEMPTED REVOKED",
    "timed out": "TIMEOUT DEADLINE",
    "completed": "COMPLETED",
}
GROUP_OF = {state: group for group, states in GROUPS.items() for state in states.split()}


class Replies:
    def __init__(self, squeue=FORGOTTEN, sacct="", active="", backlog=0):
        self.given = {"squeue": squeue, "sacct": sacct, "active": active}
        self.given["sdiag"] = f"DBD Agent queue size: {backlog}"
        self.asked = []

    def __call__(self, argv):
        self.asked.append(argv)
        (command,) = self.given.keys() & set(argv)
        is_active_only = command == "squeue" and "--states=all" not in argv
        reply = self.given["active" if is_active_only else command]
        return reply if isinstance(reply, Reply) else Reply(0, reply.replace("; ", "\n"), "")


def poll(tasks="0-1", **replies):
    return ArrayPoller(12, tasks, Replies(**replies)).poll()


def verdict(status):
    return status.summary, status.finished


@given(st.lists(st.sampled_from(sorted(GROUP_OF)), min_size=1, max_size=8), st.booleans())
def test_the_summary_is_the_first_group_that_any_task_is_in(states, from_controller):
    rows = "; ".join(f"12_{task}|{state}" for task, state in enumerate(states))
    status = poll(range(len(states)), **{"squeue" if from_controller else "sacct": rows})
    first = next(group for group in GROUPS if group in map(GROUP_OF.get, states))
    assert verdict(status) == (first, first not in ("running", "pending"))
    assert status.succeeded == (set(states) == {"COMPLETED"})


spans = st.lists(st.tuples(st.integers(0, 99), st.integers(0, 30), st.integers(1, 5)), min_size=1)


@given(spans, st.sampled_from(["", "%2"]))
def test_folded_rows_expand_with_gaps_and_strides(spans, throttle):
    text = ",".join(f"{a}-{a + n}:{step}" if n else str(a) for a, n, step in spans)
    tasks = {task for a, n, step in spans for task in range(a, a + n + 1, step)}
    assert Rows(f"12_[{text}{throttle}]|PENDING", 12).states.keys() == tasks


@given(st.integers(3, 22), st.sampled_from(["", "...]"]))
def test_a_cut_row_is_a_failed_query(length, mark):
    row = "12_[1,3,5-9:2,20-30,40%2]"[:length] + mark
    assert verdict(poll(squeue=f"{row}|PENDING")) == ("unknown", False)


@given(st.text("0123456789_[]-,:%|. \nA+", max_size=30))
def test_any_output_gives_an_answer_and_never_success(text):
    assert not poll(squeue=text, sacct=text).succeeded


def test_a_range_past_the_limit_is_refused():
    with pytest.raises(UnreadableRow, match="limit"):
        task_ids("0-999999999")


def test_a_plain_job_is_an_array_of_one():
    status = poll(None, sacct="12|COMPLETED; 12.batch|FAILED; 12.0|CANCELLED; 120|FAILED")
    assert status.succeeded
    assert (status.states, status.notes) == ({None: "COMPLETED"}, ())


@pytest.mark.parametrize(
    ("printed", "state"),
    [("CANCELLED by 0", "CANCELLED"), ("CANCELLED+", "CANCELLED"), ("OUT_OF_ME+", "OUT_OF_MEMORY")],
)
def test_decorated_states_are_read(printed, state):
    assert poll(None, sacct=f"12|{printed}").states == {None: state}


def test_the_controller_tells_a_requeue_from_a_final_preemption():
    sacct = "12_0|COMPLETED; 12_1|PREEMPTED"
    assert verdict(poll(squeue="12_1|PENDING", sacct=sacct)) == ("pending", False)
    assert verdict(poll(sacct=sacct)) == ("cancelled", True)


@pytest.mark.parametrize("order", [1, -1])
def test_a_tasks_own_row_wins_over_a_folded_one(order):
    rows = ["12_0|RUNNING", "12_[0-1]|PENDING"][::order]
    assert poll(squeue="; ".join(rows)).states == {0: "RUNNING", 1: "PENDING"}


@pytest.mark.parametrize("stale_row", ["", "; 12_[1]|PENDING"])
def test_a_task_that_is_missing_at_the_end_counts_as_cancelled(stale_row):
    status = poll(sacct=f"12_0|COMPLETED{stale_row}")
    assert verdict(status) == ("cancelled", True)
    assert status.states[1] == "MISSING"


def test_a_task_is_not_missing_while_accounting_is_behind():
    assert verdict(poll(sacct="12_0|COMPLETED", backlog=3)) == ("unknown", False)


def test_an_earlier_attempts_row_is_not_believed_while_accounting_is_behind():
    replies = Replies("12|FAILED", "12|COMPLETED", backlog=3)
    poller = ArrayPoller(12, run=replies)
    poller.poll()
    replies.given["squeue"] = FORGOTTEN
    assert verdict(poller.poll()) == ("failed", True)
    assert verdict(ArrayPoller(12, run=replies).poll()) == ("unknown", False)


def test_a_job_that_only_accounting_has_running_is_pointed_out():
    status = poll(None, sacct="12|RUNNING")
    assert verdict(status) == ("running", False)
    assert "runawayjobs" in status.notes[0]


def test_a_heterogeneous_job_ends_with_its_last_part():
    assert verdict(poll(None, squeue="12+0|COMPLETED; 12+1|RUNNING")) == ("running", False)


def test_an_array_emptied_task_by_task_leaves_one_plain_row():
    assert verdict(poll(squeue="12|CANCELLED", sacct="12|CANCELLED by 1")) == ("cancelled", True)


def test_a_task_that_was_not_named_still_has_to_finish():
    assert verdict(poll("0", squeue="12_0|COMPLETED; 12_1|RUNNING")) == ("running", False)


def test_without_the_ids_it_cannot_vouch():
    assert "can't vouch" in poll(None, sacct="12_0|COMPLETED").notes[0]


@pytest.mark.parametrize(
    "replies",
    [
        {},
        {"squeue": DOWN, "sacct": "12_[0-1]|CANCELLED"},
        {"squeue": "12_0|COMPLETED", "sacct": DOWN},
        {
            "squeue": "12_0|COMPLETED",
            "sacct": Reply(0, "12_0|COMPLETED", "error: lost the database"),
        },
        {"sacct": "12_0|COMPLETED", "backlog": "not told"},
    ],
    ids=["no-rows", "controller-down", "accounting-down", "quiet-error", "no-sdiag"],
)
def test_no_answer_is_neither_success_nor_failure(replies):
    status = poll(**replies)
    assert verdict(status) == ("unknown", False)
    assert status.notes


def test_an_unknown_state_is_named_and_fails_once_it_is_not_active():
    active = poll(None, squeue="12|MELTING", active="12|MELTING")
    assert verdict(active) == ("running", False)
    assert "MELTING" in active.notes[0]
    assert verdict(poll(None, squeue="12|MELTING")) == ("failed", True)
    assert verdict(poll(None, sacct="12|MELTING")) == ("failed", True)


def test_without_accounting_it_remembers_what_it_saw_and_guesses_nothing():
    replies = Replies("12_0|FAILED; 12_1|RUNNING", NO_ACCOUNTING)
    poller = ArrayPoller(12, "0-1", replies)
    poller.poll()
    replies.given["squeue"] = "12_1|COMPLETED"
    assert verdict(poller.poll()) == ("failed", True)
    assert verdict(ArrayPoller(12, "0-1", replies).poll()) == ("unknown", True)


def test_an_older_job_of_the_same_id_is_left_out():
    poller = ArrayPoller(12, run=Replies(sacct="12|COMPLETED|100"), submitted_after=200)
    assert verdict(poller.poll()) == ("unknown", False)


def test_the_number_of_queries_does_not_grow_with_the_array():
    asked = []
    for size in (10, 10_000):
        replies = Replies(sacct="; ".join(f"12_{task}|COMPLETED" for task in range(size)))
        assert ArrayPoller(12, range(size), replies).poll().succeeded
        asked.append(replies.asked)
    assert asked[0] == asked[1]


def test_waiting_has_a_deadline():
    with pytest.raises(TimeoutError, match="still pending"):
        ArrayPoller(12, run=Replies("12|PENDING")).wait(timeout=0)


FEDERATED = 67108875


@pytest.mark.parametrize(
    ("squeue", "sacct", "expected"),
    [
        ("REVOKED RUNNING", "", ("running", False)),
        ("FAILED REVOKED", "", ("failed", True)),
        ("PENDING COMPLETED", "", ("pending", False)),
        ("REVOKED", "RUNNING", ("running", False)),
        ("REVOKED", "COMPLETED", ("completed", True)),
        ("REVOKED", "", ("unknown", False)),
    ],
)
def test_a_federated_job_is_what_the_cluster_that_runs_it_says(squeue, sacct, expected):
    rows = ("; ".join(f"{FEDERATED}|{state}" for state in it.split()) for it in (squeue, sacct))

    assert verdict(ArrayPoller(FEDERATED, run=Replies(*rows)).poll()) == expected
