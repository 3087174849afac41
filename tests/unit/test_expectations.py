import pytest

from slurmlab.cluster.expectations import Expectations
from slurmlab.slurm.releases import Release


def expected(version, release=""):
    return Expectations(Release.parse(release or version), version)


@pytest.mark.parametrize(
    ("version", "state", "exit_code"),
    [
        ("20.11.4", "COMPLETED", "0:0"),
        ("20.11.5", "CANCELLED", "0:0"),
        ("23.02.8", "CANCELLED", "0:0"),
        ("23.11.0-0rc1", "CANCELLED", "0:54"),
        ("24.05.10", "CANCELLED", "0:54"),
    ],
)
def test_a_value_begins_with_the_release_that_brought_it(version, state, exit_code):
    value = expected(version)["prolog_failure_without_requeue"]
    assert (value["state"], value["exit_code"]) == (state, exit_code)


def test_bug_fix_releases_are_in_the_order_of_numbers():
    name = "retry_after_controller_prolog_failure"
    assert [expected(f"20.11.{it}")[name] for it in (7, 8, 10)] == [
        "requeued again",
        "runs",
        "runs",
    ]


def test_another_release_is_expected_as_it_was_last():
    assert expected("26.05.5", "20.11")["sacct_prints_long_folded_rows_whole"]


@pytest.mark.parametrize(("release", "final"), [("21.08", "CANCELLED"), ("26.11", "PREEMPTED")])
def test_no_kill_is_sent_during_the_controllers_prolog(release, final):
    value = expected("26.05.5", release)["preempted_in_controller_prolog"]
    assert (value["kill"], value["final"]) == ("none", final)
