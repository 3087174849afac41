"""The shipped checks, on real Slurm."""

import json

import pytest
from driver import BIN, CHECKS, run

from slurmlab.app.leftovers import failed_builds
from slurmlab.scenarios import catalog

NO_REQUEUE = "test_prolog_failure_ends_a_job_that_may_not_requeue"


def differences(lab):
    found = json.loads((lab.reports / "matrix.json").read_text())["differences"]
    return {(it["check"].partition("::")[2], it["fact"]): it["values"] for it in found}


def diff(*labs):
    return run(BIN / "slurmlab", "diff", *(lab.reports for lab in labs))


def test_every_scenario_passes_on_the_newest(lab):
    output = lab.play("lab", parallel=3).stdout

    result = lab.result()
    assert result["verdict"] == "passed"
    assert {check["scenario"] for check in result["checks"]} == set(catalog.shipped())
    assert all("no switch/lua" in reason for reason in lab.checks("skipped").values())
    assert "test_retry_moves_to_another_node PASSED" in output
    assert "Passed by asserting a known defect of Slurm" in output
    assert any(check["defects"] for check in result["checks"])
    (moved,) = (it for it in result["checks"] if "victim_moves_to_a_free_node" in it["id"])
    assert [it["state"] for it in moved["timeline"] if it["kind"] == "mark"][:2] == [
        "gate",
        "preemption",
    ]
    assert all(
        any("exit code" in fact for fact in it["observed"])
        for it in result["checks"]
        if "test_requeue" in it["id"]
    )
    assert result["image"]["digest"].startswith("sha256:")
    assert lab.leftovers() == []


def test_the_oldest_requeues_preempts_and_runs_arrays(lab):
    scenarios = ["requeue-prolog", "preempt-cancel", "array-states"]
    lab.play("lab", slurm="20.11", scenarios=scenarios)

    assert lab.result()["slurm"].startswith("20.11.")
    assert {check["scenario"] for check in lab.result()["checks"]} == set(scenarios)


def test_the_matrix_finds_what_differs_in_spite_of_a_version_that_does_not_build(lab):
    broken = lab.folder / "debs"
    broken.mkdir()
    (broken / "slurmd.deb").write_text("not a package")
    versions = [f"debs:{broken}", "20.11", "26.05"]

    lab.refused("matrix", slurm=versions, pytest_args=f"-k 'json or {NO_REQUEUE}'")

    verdicts = [lab.result(label)["verdict"] for label in ("debs-debs", "20.11", "26.05")]
    assert verdicts == ["inconclusive", "passed", "passed"]
    assert "dpkg-deb: error" in lab.result("debs-debs")["stopped"]
    assert failed_builds(in_use=(), older_than=0)
    found = differences(lab)
    json_option = found["test_json_output[squeue]", "squeue --json"]
    assert json_option == {"20.11": "is not an option", "26.05": "works"}
    assert "0:54" in found[NO_REQUEUE, "job1: accounting"]["26.05"]
    assert "0:54" not in found[NO_REQUEUE, "job1: accounting"]["20.11"]
    assert lab.leftovers() == []


def test_labs_side_by_side_give_one_result_with_all_the_evidence(lab):
    chosen = {"scenarios": "requeue-prolog,sched-builtin", "pytest_args": "-k 'retry_moves or gap'"}
    broken = {"SchedulerParameters": ["-nohold_on_prolog_fail"], "SchedulerType": "sched/backfill"}

    lab.refused("lab", **chosen, slurm_conf=broken, parallel=2)

    checks = lab.result()["checks"]
    assert [it["outcome"] for it in checks] == ["failed", "failed"]
    assert all((lab.reports / it["evidence"] / "jobs.txt").exists() for it in checks)
    assert lab.leftovers() == []


@pytest.mark.slow
def test_diff_finds_a_changed_setting_and_nothing_else(new_lab):
    first, again, changed = new_lab(), new_lab(), new_lab()
    first.play("lab", scenarios="requeue-prolog")
    again.play("lab", scenarios="requeue-prolog", pytest_args="--lab-shuffle=1")
    without = {"SchedulerParameters": ["-nohold_on_prolog_fail"]}
    changed.refused("lab", scenarios="requeue-prolog", slurm_conf=without)

    assert diff(first, again).returncode == 0, diff(first, again).stdout
    found = diff(first, changed)
    assert found.returncode == 1
    assert "job1: reason: None on" in found.text
    assert "launch_failed_requeued_held" in found.text
    assert "test_plain_job_runs" not in found.text


def test_the_librarys_poller_and_calls_are_right_where_simple_ones_go_wrong(lab):
    lab.play("lab", checks=[CHECKS / "faulty_pollers.py", CHECKS / "calls.py"])

    assert len(lab.checks("passed")) == 8


@pytest.mark.slow
def test_waits_allow_for_slow_backfill_and_for_purged_tasks(lab):
    seldom = {"SchedulerParameters": ["bf_interval=30"]}
    lab.play("lab", checks=CHECKS / "slow_calls.py", slurm_conf=seldom)

    assert len(lab.checks("passed")) == 4


@pytest.mark.slow
def test_the_expectations_of_26_11_fail_on_26_05(lab):
    scenarios = "preempt-prolog,preempt-controller-prolog"
    lab.refused("lab", slurm="26.05", expect="26.11", scenarios=scenarios)

    failed = lab.checks("failed")
    assert len(failed) == 4
    for name, reason in failed.items():
        if "node_prolog" in name:
            assert "assert 'RUNNING' == 'CONFIGURING'" in reason
        else:
            assert "ended CANCELLED, not PREEMPTED" in reason
    assert len(lab.checks("passed")) == 2


@pytest.mark.slow
def test_the_whole_matrix_passes_and_two_runs_of_it_do_not_differ(new_lab):
    first, again = new_lab(), new_lab()
    first.play("matrix", parallel=4)
    again.play("matrix", parallel=4, pytest_args="--lab-shuffle=2")

    for version in ("20.11", "22.05", "24.11", "26.05"):
        assert first.result(version)["slurm"].startswith(version)
        done = run(BIN / "slurmlab", "diff", first.reports / version, again.reports / version)
        assert done.returncode == 0, done.stdout
    exit_codes = differences(first)[NO_REQUEUE, "job1: accounting"]
    assert (exit_codes["22.05"], exit_codes["26.05"]) == ("CANCELLED 0:0", "CANCELLED 0:54")
