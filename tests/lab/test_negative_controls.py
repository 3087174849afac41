"""Each check fails when the thing that it is about is changed, and a plain job still runs."""

from dataclasses import dataclass, field

import pytest
from driver import BIN, run

from slurmlab.scenarios import catalog


@dataclass
class Control:
    scenario: str
    # The message of each check that must fail.
    failures: dict[str, str]
    slurm_conf: dict = field(default_factory=dict)
    # (file, old, new). With no old text, it is a new file.
    edits: tuple = ()
    in_ci: bool = False


def edit(old, new, file="scenario.yml"):
    return ((file, old, new),)


def script(key, body):
    return {
        "slurm_conf": {key: "broken.sh"},
        "edits": edit("", f"#!/bin/sh\n{body}\n", "broken.sh"),
    }


def submit_filter(statement):
    lua = (
        f"function slurm_job_submit(job) {statement} return slurm.SUCCESS end\n"
        "function slurm_job_modify() return slurm.SUCCESS end\n"
    )
    turn_on = edit("description:", "slurm_conf: {JobSubmitPlugins: lua}\ndescription:")
    return {"edits": turn_on + edit("", lua, "job_submit.lua")}


FAIL_ARRAY_TASKS = script("TaskProlog", '[ -z "$SLURM_ARRAY_TASK_ID" ]')
ARRAY_CHECKS = (
    "test_first_task_done_while_others_run_and_wait",
    "test_some_done_and_the_rest_in_one_folded_row",
    "test_two_arrays_overlap",
    "test_one_task_fails",
    "test_one_task_is_requeued",
    "test_one_task_is_cancelled_while_running",
    "test_one_task_is_cancelled_while_folded",
    "test_before_accounting_has_a_row",
)
CONTROLS = [
    Control(
        "requeue-prolog",
        {
            "test_pinned_job_retries_on_its_resumed_node": "the requeued job is held",
            "test_retry_moves_to_another_node": "it is held (launch_failed_requeued_held)",
        },
        edits=edit("[nohold_on_prolog_fail]", "[]"),
        in_ci=True,
    ),
    Control(
        "requeue-prolog",
        {"test_prolog_failure_ends_a_job_that_may_not_requeue": "it ended COMPLETED"},
        edits=edit("exec /usr/local/bin/lab-hook", "/usr/local/bin/lab-hook; true", "prolog.sh"),
    ),
    Control(
        "requeue-prolog-held",
        {"test_prolog_failure_holds_the_job_by_default": "the requeued job is not held"},
        {"SchedulerParameters": ["nohold_on_prolog_fail", "requeue_delay=10"]},
    ),
    Control(
        "requeue-controller-prolog",
        {"test_controller_prolog_failure_requeues_and_drains_nothing": "it ended COMPLETED"},
        {"PrologSlurmctld": "/bin/true"},
    ),
    Control(
        "requeue-epilog",
        {"test_epilog_failure_drains_the_node_and_spares_the_job": "did not become DRAIN"},
        **script("Epilog", "/usr/local/bin/lab-hook; true"),
    ),
    Control(
        "requeue-exit",
        {
            "test_requeue_exit_retries_by_itself": "it ended FAILED with exit code 42:0",
            "test_requeue_exit_hold_waits_for_a_release": "it ended FAILED with exit code 43:0",
            "test_other_exit_codes_fail_the_job": "it already has Restarts=",
        },
        {"RequeueExit": None, "RequeueExitHold": 44},
    ),
    Control(
        "requeue-exit",
        {"test_scontrol_requeue_runs_the_script_again": "presently disabled"},
        {"JobRequeue": 0},
    ),
    Control(
        "requeue-exit",
        {"test_cancelled_job_stays_cancelled": "accounting storage is disabled"},
        {"AccountingStorageType": None},
    ),
    Control(
        "array-states",
        {"test_throttle_lets_one_task_run_at_a_time": "has started"},
        **submit_filter('if job.array_inx then job.array_inx = "0-2" end'),
    ),
    Control(
        "plain",
        {"test_daemons_listen_on_their_ports": "slurmd on n1"},
        {"SlurmdPort": 7000},
        in_ci=True,
    ),
    Control(
        "plain",
        {"test_step_spans_two_nodes": "it ended FAILED"},
        **script("TaskProlog", '[ "$SLURM_PROCID" != 1 ]'),
    ),
    Control(
        "plain",
        {
            "test_text_output_names_the_job_and_its_end": "it is held",
            "test_json_output[squeue]": "it is held",
            "test_json_output[sacct]": "it is held",
        },
        {"RequeueExitHold": 3},
    ),
    Control(
        "preempt-cancel",
        {
            "test_higher_tier_cancels_lower": "it already has Restarts=1",
            "test_job_is_not_preempted[equal-tier]": "it was preempted",
            "test_job_is_not_preempted[mode-off]": "it was preempted",
        },
        {"PreemptMode": "REQUEUE"},
        edit(', PreemptMode: "OFF"', "")
        + edit("peer: {Nodes: ALL, PriorityTier: 1", "peer: {Nodes: ALL, PriorityTier: 2"),
    ),
    Control(
        "preempt-requeue",
        {
            "test_requeued_victim_finishes_afterwards": "it ended PREEMPTED",
            "test_requeued_victim_moves_to_a_free_node": "it ended PREEMPTED",
        },
        {"PreemptMode": "CANCEL"},
        in_ci=True,
    ),
    Control(
        "preempt-requeue",
        {"test_victim_that_may_not_requeue_is_cancelled": "it is RUNNING"},
        edits=edit("PriorityTier: 2", "PriorityTier: 1"),
    ),
    Control(
        "preempt-suspend",
        {"test_suspended_victim_resumes": "it ended PREEMPTED"},
        {"PreemptMode": "CANCEL"},
    ),
    Control(
        "preempt-qos",
        {"test_qos_preempts_the_qos_it_names": "did not reach PREEMPTED"},
        edits=edit("Preempt: normal, ", ""),
    ),
    Control(
        "preempt-exempt",
        {"test_job_is_safe_inside_its_exempt_time": "it was preempted too soon"},
        {"PreemptExemptTime": None},
    ),
    Control(
        "preempt-grace",
        {"test_grace_time_warns_and_then_kills": "EndTime is not GraceTime after PreemptTime"},
        edits=edit("GraceTime: 6", "GraceTime: 3"),
    ),
    Control(
        "preempt-prolog",
        {
            f"test_preempted_in_node_prolog[{it}]": "PrologFlags lacks Alloc"
            for it in ("at-once", "with-grace")
        },
        {"PrologFlags": None},
    ),
    Control(
        "preempt-controller-prolog",
        {
            f"test_preempted_in_controller_prolog[{it}]": "did not get held in its PrologSlurmctld"
            for it in ("at-once", "with-grace")
        },
        {"PrologSlurmctld": "/bin/true"},
    ),
    Control(
        "array-states", dict.fromkeys(ARRAY_CHECKS, "ended FAILED"), **FAIL_ARRAY_TASKS, in_ci=True
    ),
    Control(
        "array-states",
        {"test_long_folded_row_is_read_whole": "Invalid job array specification"},
        {"MaxArraySize": 512},
    ),
    Control(
        "array-preempt",
        {"test_one_task_is_preempted[requeued]": "'cancelled'"},
        {"PreemptMode": "CANCEL"},
    ),
    Control(
        "array-preempt", {"test_one_task_is_preempted[final]": "ended FAILED"}, **FAIL_ARRAY_TASKS
    ),
    Control(
        "array-purged",
        {"test_after_the_controller_has_forgotten": "the controller forgot the array"},
        {"MinJobAge": 300},
    ),
    Control(
        "lua-submit",
        {
            "test_job_submit_rejects_with_its_message": "was not refused",
            "test_job_submit_changes_a_job": "'00:10:00'",
            "test_job_submit_guards_a_modification": "the owner's change was accepted",
            "test_error_in_job_submit": "was not refused",
        },
        {"JobSubmitPlugins": None},
        in_ci=True,
    ),
    Control(
        "lua-cli-filter",
        {
            "test_cli_filter_sets_a_default": "site-default",
            "test_cli_filter_refuses_before_the_controller_is_asked": "was not refused",
        },
        {"CliFilterPlugins": None},
    ),
    Control(
        "lua-jobcomp",
        {"test_jobcomp_gets_each_job_once": "exit 768"},
        edits=edit(" / 256", "", "jobcomp.lua"),
    ),
    Control(
        "lua-burst-buffer",
        {"test_burst_buffer_stages_around_the_script": "pre_run"},
        edits=edit('stage("pre_run")', "nothing", "burst_buffer.lua"),
    ),
    Control(
        "sched-backfill",
        {"test_backfill_starts_a_short_job_without_delaying_a_large_one": "did not start"},
        {"SchedulerType": "sched/builtin"},
    ),
    Control(
        "sched-builtin",
        {"test_builtin_scheduler_leaves_the_gap_empty": "the short job jumped the queue"},
        {"SchedulerType": "sched/backfill"},
        in_ci=True,
    ),
    Control(
        "sched-dependency",
        {"test_dependency_on_a_failed_job_stays_queued": "it ended CANCELLED"},
        {"DependencyParameters": ["kill_invalid_depend"]},
    ),
    Control(
        "sched-dependency",
        {"test_dependency_waits_for_success": "it ended COMPLETED"},
        **submit_filter('job.dependency = ""'),
    ),
    Control(
        "sched-kill-invalid",
        {"test_kill_invalid_depend_cancels_the_waiting_job": "can never be satisfied"},
        {"DependencyParameters": None},
    ),
    Control(
        "sched-limits",
        {
            "test_job_limit_keeps_the_second_job_pending[account]": "did not reach PENDING",
            "test_job_limit_keeps_the_second_job_pending[qos]": "did not reach PENDING",
            "test_wall_limit_of_a_qos_keeps_a_job_pending": "did not reach PENDING",
            "test_user_without_an_account_is_refused": "was not refused",
        },
        {"AccountingStorageEnforce": None},
    ),
    Control(
        "sched-reservation",
        {"test_reservation_keeps_its_node_for_its_user": "was not refused"},
        edits=edit("Users: bob", 'Users: "alice,bob"'),
    ),
    Control(
        "sched-time-limit",
        {"test_time_limit_warns_and_then_ends_the_job": "did not reach TIMEOUT"},
        {"OverTimeLimit": "UNLIMITED"},
    ),
    Control(
        "sched-gpu",
        {"test_jobs_get_different_gpus_and_a_third_waits": "it has started"},
        edits=edit("gpus: 2", "gpus: 3"),
    ),
    Control(
        "fault-node",
        {
            "test_job_of_a_dead_node_is_requeued": "it is RUNNING",
            "test_job_of_a_dead_node_fails_without_requeue": "it is RUNNING",
        },
        {"SlurmdTimeout": 0},
    ),
    Control(
        "fault-node",
        {"test_node_that_was_cut_off_returns_to_service": "n2 did not become IDLE"},
        {"ReturnToService": 0},
    ),
    Control(
        "fault-controller",
        {"test_controller_restart_loses_no_job": "the controller does not know"},
        **script("SlurmctldPrimaryOffProg", "rm -f /var/lib/slurm/slurmctld/job_state*"),
        in_ci=True,
    ),
    Control(
        "fault-accounting",
        {"test_accounting_catches_up_after_an_outage": "accounting storage is disabled"},
        {"AccountingStorageType": None},
    ),
]


@pytest.mark.parametrize(
    "control",
    [pytest.param(it, marks=() if it.in_ci else pytest.mark.slow) for it in CONTROLS],
    ids=lambda control: control.scenario,
)
def test_control(lab, control):
    folder = lab.scenario(control.scenario, copy=True)
    for file, old, new in control.edits:
        text = (folder / file).read_text() if old else ""
        assert old in text
        (folder / file).write_text(text.replace(old, new))
    plain_job = f"test_plain_job_runs[{control.scenario}]"
    chosen = ["-k", " or ".join([plain_job, *control.failures])]

    lab.refused("lab", scenarios=folder, slurm_conf=control.slurm_conf, pytest_args=chosen)

    assert lab.result()["verdict"] == "failed", lab.checks("inconclusive")
    assert list(lab.checks("passed")) == [plain_job]
    failed = lab.checks("failed")
    assert failed.keys() == control.failures.keys(), lab.checks("inconclusive")
    for name, message in control.failures.items():
        assert message in failed[name]


def test_the_plain_job_check_has_a_control_too(lab):
    files = {
        "scenario.yml": "slurm_conf: {TaskProlog: p.sh}",
        "p.sh": '#!/bin/sh\n[ "$SLURM_JOB_NAME" = slurmlab-ready ]',
    }

    lab.refused("lab", scenarios=lab.scenario("mine", files))

    assert "it ended FAILED" in lab.checks("failed")["test_plain_job_runs[mine]"]


def test_every_check_that_can_run_has_a_control():
    listing = run(BIN / "pytest", "verify", "--collect-only", "-q", check=True).stdout.splitlines()
    checks = {line.partition("::")[2] for line in listing if "::" in line and "switch" not in line}
    # The plain job's is above, and these are in test_running_lab.py.
    elsewhere = ("test_plain_job", "test_file_has", "test_munge", "test_daemons_run")
    controlled = {name for control in CONTROLS for name in control.failures}

    assert {name for name in checks if not name.startswith(elsewhere)} == controlled
    assert {it.scenario for it in CONTROLS} == set(catalog.shipped()) - {"lua-switch"}
