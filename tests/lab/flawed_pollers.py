"""A pytest plugin that runs the array checks on real Slurm, each time with one flaw in the poller.

A flaw takes the tasks' true states and the poller's queries, and returns what the poller is to see.
"""

import pytest

from slurmlab.poller import ArrayPoller


def without(unseen):
    return lambda states, _: {task: it for task, it in states.items() if it != unseen}


def mistaking(state, taken_for):
    return lambda states, _: {task: taken_for if it == state else it for task, it in states.items()}


def only(choose):
    return lambda states, _: {choose(states): states[choose(states)]}


def one_task_to_a_row(states, queries):
    return queries.controller().own | only(max)(states, queries)


def accounting_alone(states, queries):
    return queries.accounting().states or dict.fromkeys(states, "COMPLETED")


def done_once_forgotten(states, queries):
    return queries.controller().states or dict.fromkeys(states, "COMPLETED")


def done_at_a_failure(states, _):
    return {task: it for task, it in states.items() if it == "FAILED"} or states


def failed_at_the_end(states, _):
    return dict.fromkeys(states, "FAILED") if set(states.values()) == {"COMPLETED"} else states


def cut_short(states, _):
    return {task: it for task, it in states.items() if task < 100}


TOO_SOON = "('completed', 'finished') == ({!r}, 'unfinished')"
MISSED = "('completed', 'finished') == ({!r}, 'finished')"
# For each check and the name of a flaw: the flaw, and the assertion that must catch it.
FLAWS = {
    "test_first_task_done_while_others_run_and_wait": {
        "first-row": (only(min), TOO_SOON.format("running")),
        "never-succeeds": (failed_at_the_end, "assert array.wait_for_poller().succeeded"),
    },
    "test_some_done_and_the_rest_in_one_folded_row": {
        "no-folded-rows": (without("PENDING"), TOO_SOON.format("pending")),
        "never-succeeds": (failed_at_the_end, "assert array.poll().succeeded"),
    },
    "test_long_folded_row_is_read_whole": {
        "cut-short": (cut_short, "assert array.poll().states =="),
    },
    "test_two_arrays_overlap": {
        "counts-rows": (one_task_to_a_row, "assert array.poll().counts =="),
        "never-succeeds": (failed_at_the_end, "assert array.wait_for_poller().succeeded"),
    },
    "test_one_task_fails": {
        "ends-at-a-failure": (done_at_a_failure, "('failed', 'finished') == ('running',"),
        "last-row": (only(max), MISSED.format("failed")),
    },
    "test_one_task_is_requeued": {
        "requeue-is-an-end": (mistaking("PENDING", "COMPLETED"), TOO_SOON.format("pending")),
        "never-succeeds": (failed_at_the_end, "assert array.poll().succeeded"),
    },
    "test_one_task_is_cancelled_while_running": {
        "no-cancelled-tasks": (without("CANCELLED"), MISSED.format("cancelled")),
    },
    "test_one_task_is_cancelled_while_folded": {
        "no-missing-tasks": (without("MISSING"), MISSED.format("cancelled")),
    },
    "test_before_accounting_has_a_row": {
        "accounting-alone": (accounting_alone, TOO_SOON.format("pending")),
    },
    "test_one_task_is_preempted": {
        "accounting-alone": (accounting_alone, "('cancelled', 'finished') == ('running',"),
    },
    "test_after_the_controller_has_forgotten": {
        "done-once-forgotten": (done_once_forgotten, MISSED.format("failed")),
    },
}


def pytest_generate_tests(metafunc):
    flaws = FLAWS.get(metafunc.definition.originalname, {})
    metafunc.parametrize("flaw", [it for it, _ in flaws.values()], ids=flaws, indirect=True)


@pytest.fixture(autouse=True)
def flaw(request, monkeypatch):
    sum_up = ArrayPoller._status

    def flawed(poller, states, active):
        return sum_up(poller, request.param(states, poller._queries), active)

    monkeypatch.setattr(ArrayPoller, "_status", flawed)
