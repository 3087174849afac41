"""Each check fails when the thing that it is about is changed, and a plain job still runs."""

from dataclasses import dataclass, field

import pytest
import yaml
from driver import BIN, run
from flawed_pollers import FLAWS

from slurmlab.core.paths import ROOT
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


def breaking(slurm_conf=(), submit="", modify="", bash="", edits=(), **scripts):
    """A control's arguments: Lua for job_submit, bash to run before each job, and site scripts."""
    settings, files = dict(slurm_conf), {}
    if submit or modify:
        files["job_submit.lua"] = (
            f"function slurm_job_submit(job) {submit} return slurm.SUCCESS end\n"
            f"function slurm_job_modify(change) {modify} return slurm.SUCCESS end\n"
        )
    if bash:
        load = "echo export BASH_ENV=/etc/slurm/before.bash"
        scripts["TaskProlog"] = f"{load}\n{scripts.get('TaskProlog', '')}"
        files["before.bash"] = bash
    for key, body in scripts.items():
        settings[key] = f"{key}.sh"
        files[f"{key}.sh"] = f"#!/bin/sh\nPATH=/usr/local/bin:/usr/bin\n{body}\n"
    new_files = tuple((name, "", text) for name, text in files.items())
    return {"slurm_conf": settings, "edits": edits + new_files}


def respell_array(old, new):
    return f'if job.array_inx == "{old}" then job.array_inx = "{new}" end '


ALWAYS_EXIT_0 = "exit() { builtin exit 0; }\n"
ALWAYS_REQUEUE = "job.requeue = 1"
# A job that ends while its gate is still shut was cancelled.
REQUEUE_THE_CANCELLED = """
cd "$SLURM_JOB_WORK_DIR" && grep -q gate- script && ! ls ../gate-* || exit 0
[ "${SLURM_JOB_RESTART_COUNT:-0}" = 0 ] || exit 0
scontrol requeue "${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}"
"""
# Once task 2 has been cancelled in its folded row, task 1 goes too.
CANCEL_A_NEIGHBOUR = """
[ "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_MAX" = 1/3 ] || exit 0
squeue -hr -j "$SLURM_ARRAY_JOB_ID" -o %K | grep -qx 2 || scancel "${SLURM_ARRAY_JOB_ID}_1"
"""
IGNORE_HOLDS = "if change.priority == 0 then change.priority = slurm.NO_VAL end"
NO_ROWS = {"AccountingStorageEnforce": ["nojobs"]}


def preempted_wrongly(scenario, check):
    return Control(
        scenario,
        {f"{check}[at-once]": "the victim was requeued", f"{check}[with-grace]": "== 5"},
        edits=edit("GraceTime: 5", "GraceTime: 8")
        + edit('Default: "YES"', 'Default: "YES", PreemptMode: REQUEUE'),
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
        {"test_prolog_failure_ends_a_job_that_may_not_requeue": "it already has Restarts=1"},
        {"PrologFlags": ["ForceRequeueOnFail"]},
    ),
    Control(
        "requeue-prolog-held",
        {"test_prolog_failure_holds_the_job_by_default": "the requeued job is not held"},
        {"SchedulerParameters": ["nohold_on_prolog_fail", "requeue_delay=10"]},
    ),
    Control(
        "requeue-controller-prolog",
        {"test_controller_prolog_failure_requeues_and_drains_nothing": "['n1'] == []"},
        **breaking(
            PrologSlurmctld="lab-hook || ! scontrol update NodeName=n1 State=DRAIN Reason=blamed"
        ),
    ),
    Control(
        "requeue-epilog",
        {"test_epilog_failure_drains_the_node_and_spares_the_job": "did not become DRAIN"},
        **breaking(Epilog="lab-hook; true"),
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
        {"test_cancelled_job_stays_cancelled": "it already has Restarts=1"},
        **breaking(EpilogSlurmctld=REQUEUE_THE_CANCELLED),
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
        **breaking(TaskProlog='[ "$SLURM_PROCID" != 1 ]'),
    ),
    Control(
        "plain",
        {
            "test_text_output_names_the_job_and_its_end": "'CD'",
            "test_json_output[squeue]": "COMPLETED",
            "test_json_output[sacct]": "COMPLETED",
        },
        **breaking(bash=ALWAYS_EXIT_0),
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
        {"test_victim_that_may_not_requeue_is_cancelled": "it already has Restarts=1"},
        **breaking(submit=ALWAYS_REQUEUE),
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
    preempted_wrongly("preempt-prolog", "test_preempted_in_node_prolog"),
    preempted_wrongly("preempt-controller-prolog", "test_preempted_in_controller_prolog"),
    # Each fault here meets only the arrays of the checks that are about it.
    Control(
        "array-states",
        {
            "test_throttle_lets_one_task_run_at_a_time": "task 1 has started",
            "test_first_task_done_while_others_run_and_wait": "task 2 has started",
            "test_some_done_and_the_rest_in_one_folded_row": "the rest is not held",
            "test_long_folded_row_is_read_whole": "scontrol says PENDING 1-2",
            "test_two_arrays_overlap": "task 0 itself recorded no start",
            "test_one_task_fails": "task 1 ended COMPLETED",
            "test_one_task_is_requeued": "[0, 0] == [0, 1]",
            "test_one_task_is_cancelled_while_folded": "task 1 ended CANCELLED",
        },
        **breaking(
            submit=respell_array("0-2%1", "0-2")
            + respell_array("0-7%2", "0-7%3")
            + 'if (job.array_inx or ""):find(",512") then job.array_inx = "1-2" end',
            bash=ALWAYS_EXIT_0,
            TaskProlog="echo unset SLURM_RESTART_COUNT",
            modify=IGNORE_HOLDS,
            PrologSlurmctld=CANCEL_A_NEIGHBOUR,
            edits=edit("CPUs: 16", "CPUs: 4"),
        ),
    ),
    Control(
        "array-states",
        {"test_one_task_is_cancelled_while_running": "scontrol says RUNNING 0-2"},
        **breaking(EpilogSlurmctld=REQUEUE_THE_CANCELLED),
    ),
    Control("array-states", {"test_before_accounting_has_a_row": "sacct says nothing"}, NO_ROWS),
    Control(
        "array-preempt",
        {"test_one_task_is_preempted[requeued]": "'cancelled'> == 'completed'"},
        {"PreemptMode": "CANCEL"},
    ),
    Control(
        "array-preempt",
        {"test_one_task_is_preempted[final]": "'completed'> == 'cancelled'"},
        **breaking(submit=ALWAYS_REQUEUE),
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
        "sched-backfill",
        {"test_backfill_starts_a_short_job_without_delaying_a_large_one": "would delay the large"},
        {"SchedulerParameters": ["bf_min_age_reserve=3600"]},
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
        {
            "test_dependency_waits_for_success": "it ended COMPLETED",
            "test_dependency_on_a_failed_job_stays_queued": "reason Dependency: it ended COMPLETED",
        },
        **breaking(submit='job.dependency = ""'),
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
        "sched-reservation",
        {"test_reservation_keeps_its_node_for_its_user": "an outsider got the reserved node"},
        edits=edit("Nodes: n2", "Nodes: n2, CoreCnt: 1"),
    ),
    Control(
        "sched-time-limit",
        {"test_time_limit_warns_and_then_ends_the_job": "did not reach TIMEOUT"},
        {"OverTimeLimit": "UNLIMITED"},
    ),
    Control(
        "sched-time-limit",
        {"test_time_limit_warns_and_then_ends_the_job": "it was not warned before its limit"},
        **breaking(bash="trap() { builtin trap '' USR1; }"),
    ),
    Control(
        "sched-gpu",
        {"test_jobs_get_different_gpus_and_a_third_waits": "it has started"},
        edits=edit("gpus: 2", "gpus: 3"),
    ),
    Control(
        "sched-gpu",
        {"test_jobs_get_different_gpus_and_a_third_waits": "'gpu 0\\n' != 'gpu 1\\n'"},
        **breaking(bash="CUDA_VISIBLE_DEVICES=0"),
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
        # With the file clustername in place, the controller would refuse to start.
        **breaking(SlurmctldPrimaryOffProg="cd /var/lib/slurm/*ctld; rm job_state* clustername"),
        in_ci=True,
    ),
    Control(
        "fault-controller",
        {"test_controller_restart_loses_no_job": "the queue changed its order"},
        **breaking(submit='if job.name == "behind" then job.priority = 4294967000 end'),
    ),
    Control(
        "fault-accounting",
        {"test_accounting_catches_up_after_an_outage": "accounting did not record the end"},
        NO_ROWS,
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
    if (folder / "job_submit.lua").exists():
        # A scenario is refused if it does not load its own script.
        scenario = yaml.safe_load((folder / "scenario.yml").read_text())
        scenario.setdefault("slurm_conf", {})["JobSubmitPlugins"] = "lua"
        (folder / "scenario.yml").write_text(yaml.safe_dump(scenario))
    plain_job = f"test_plain_job_runs[{control.scenario}]"
    chosen = ["-k", " or ".join([plain_job, *control.failures])]

    lab.refused("lab", scenarios=folder, slurm_conf=control.slurm_conf, pytest_args=chosen)

    assert lab.result()["verdict"] == "failed", lab.checks("inconclusive")
    assert list(lab.checks("passed")) == [plain_job]
    failed = lab.checks("failed")
    assert failed.keys() == control.failures.keys(), lab.checks("inconclusive")
    for name, message in control.failures.items():
        assert message in failed[name]


@pytest.mark.parametrize(
    ("chosen", "count"),
    [
        ("not (never-succeeds or preempted or forgotten)", 10),
        pytest.param("never-succeeds or preempted or forgotten", 7, marks=pytest.mark.slow),
    ],
    ids=["main", "others"],
)
def test_array_checks_catch_a_flawed_poller(lab, chosen, count):
    options = ["-p", "flawed_pollers", "-o", f"pythonpath={ROOT / 'tests/lab'}"]
    options += ["-k", f"({chosen}) and not test_throttle"]

    lab.refused("lab", checks=ROOT / "verify/test_arrays.py", pytest_args=options)

    failed = lab.checks("failed")
    assert len(failed) == len(lab.result()["checks"]) == count, lab.checks("inconclusive")
    for name, reason in failed.items():
        check, _, case = name.partition("[")
        (message,) = (it for flaw, (_, it) in FLAWS[check].items() if flaw in case)
        assert message in reason, name


@pytest.mark.parametrize(
    ("key", "test", "message"),
    [
        ("TaskProlog", '"$SLURM_JOB_NAME" = slurmlab-ready', "it ended FAILED"),
        pytest.param("Epilog", '"$SLURM_JOB_ID" = 1', "Epilog error", marks=pytest.mark.slow),
    ],
    ids=["job", "node"],
)
def test_the_plain_job_check_has_a_control_too(lab, key, test, message):
    files = {"scenario.yml": f"slurm_conf: {{{key}: p.sh}}", "p.sh": f"#!/bin/sh\n[ {test} ]"}

    lab.refused("lab", scenarios=lab.scenario("mine", files))

    assert message in lab.checks("failed")["test_plain_job_runs[mine]"]


def test_every_check_that_can_run_has_a_control():
    listing = run(BIN / "pytest", "verify", "--collect-only", "-q", check=True).stdout.splitlines()
    ids = (line.split("::") for line in listing if "::" in line)
    # No Slurm that can be installed has switch/lua.
    checks = {name for file, name in ids if file != "verify/test_lua_switch.py"}
    # The plain job's is above, and these are in test_running_lab.py.
    elsewhere = ("test_plain_job", "test_file_has", "test_munge", "test_daemons_run")
    controlled = {name for control in CONTROLS for name in control.failures}

    assert {name for name in checks if not name.startswith(elsewhere)} == controlled
    assert {it.scenario for it in CONTROLS} == set(catalog.shipped()) - {"lua-switch"}
