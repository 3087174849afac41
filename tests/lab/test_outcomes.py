"""What goes wrong decides the outcome, and nothing broken passes."""

import pytest
from driver import CHECKS

from slurmlab.results.folder import ReportFolder
from slurmlab.results.model import Check, Result


def test_each_kind_of_trouble_gets_its_outcome(lab):
    lab.refused("lab", checks=CHECKS / "trouble.py")

    expected = {
        "inconclusive": {
            "test_container_dies_under_a_wait": "the container of n1 is gone",
            "test_daemon_is_killed_unnoticed": "slurmd on n2 exited with status 137",
            "test_has_a_bug": "the check itself broke: KeyError",
            "test_would_look_at_the_control_host[local]": "is this machine, not the lab",
            "test_names_an_unknown_scenario": "unknown scenario",
        },
        "failed": {
            "test_daemon_crashes": "Slurm crashed: slurmd on n2",
            "test_fails_with_faults_in_force": "on purpose",
        },
        "passed": {"test_finds_a_whole_cluster_afterwards": ""},
    }
    for outcome, messages in expected.items():
        reasons = lab.checks(outcome)
        assert reasons.keys() == messages.keys()
        assert all(messages[name] in reasons[name] for name in messages), reasons
    evidence = lab.reports / "evidence" / "test_daemon_crashes"
    for name in ("logs/slurmd-n2.log", "config/slurm.conf", "jobs.txt", "nodes.txt"):
        assert (evidence / name).read_text()


def test_a_slip_in_a_check_is_named_and_is_neither_a_pass_nor_a_failure(lab):
    lab.play("up", nodes=3)

    lab.pytest(CHECKS / "mistakes.py")

    messages = {
        "test_forgets_the_scenario_with_the_hook": "lab-hook never ran as the Prolog",
        "test_misspells_an_option_to_be_refused": "unrecognized option '--partiton=main'",
        "test_gives_a_bad_value_to_be_refused": "Invalid --time specification",
        "test_misspells_an_option": "unrecognized option '--partiton=main'",
        "test_misspells_a_job_state": "Did you mean COMPLETED?",
        "test_misspells_a_task_state": "Did you mean COMPLETED?",
        "test_misspells_a_node_state": "Did you mean IDLE?",
    }
    reasons = lab.checks("inconclusive")
    assert reasons.keys() == messages.keys()
    assert all(messages[name] in reasons[name] for name in messages), reasons
    assert len(lab.checks("passed")) == 2
    assert all("--lab-nodes=3" in it["rerun"] for it in lab.result()["checks"])


def test_a_sites_rule_may_refuse_in_the_words_of_sbatch(lab):
    rule = """function slurm_job_submit(job)
      if job.comment then slurm.log_user("Invalid --comment specification") return slurm.ERROR end
      return slurm.SUCCESS
    end
    function slurm_job_modify() return slurm.SUCCESS end"""
    check = """import pytest
@pytest.mark.scenario("./mine")
def test_rule(slurm):
    assert "Invalid --comment" in slurm.refusal(comment="x")
    assert "Invalid --comment" in slurm.dry_run(comment="x").stderr
"""
    files = {"scenario.yml": "slurm_conf: {JobSubmitPlugins: lua}", "job_submit.lua": rule}
    lab.scenario("mine", files)
    (lab.folder / "test_rule.py").write_text(check)

    lab.play("lab", checks=lab.folder / "test_rule.py")

    assert list(lab.checks("passed")) == ["test_rule"]


def test_a_run_that_checks_nothing_has_not_passed(lab):
    done = lab.pytest("verify", "--lab-scenarios=lua-switch", "--lab-slurm=26.05")

    assert done.returncode != 0
    assert "Nothing was checked" in done.text
    assert lab.result()["verdict"] == "inconclusive"
    assert lab.leftovers() == []


@pytest.mark.parametrize(
    ("variables", "env", "message"),
    [
        ({"scenarios": "requeue-prolg"}, {}, "Did you mean requeue-prolog?"),
        ({"nodez": 3}, {}, "Did you mean lab_nodes?"),
        ({}, {"DOCKER_HOST": "unix:///nowhere/docker.sock"}, "No Docker engine answers"),
    ],
    ids=["scenario", "variable", "engine"],
)
def test_an_early_stop_replaces_the_last_result(lab, variables, env, message):
    ReportFolder(lab.reports).finish(Result(checks=[Check("a", "", "passed")], asked=None))
    (lab.reports / "notes.txt").write_text("mine")

    assert message in lab.refused("lab", env, **variables)

    assert lab.result()["verdict"] == "inconclusive"
    assert message in lab.result()["stopped"]
    assert (lab.reports / "notes.txt").read_text() == "mine"
    assert lab.leftovers() == []


@pytest.mark.slow
def test_a_daemon_that_needs_a_namespace_is_no_crash_of_slurm(lab):
    check = lab.folder / "test_login.py"
    check.write_text('def test_it(slurm):\n    slurm.submit(export="NONE").wait_for("COMPLETED")\n')

    lab.refused("lab", checks=check)

    assert "Use --export=ALL or NIL" in lab.checks("inconclusive")["test_it"]


@pytest.mark.slow
def test_a_death_between_two_checks_is_not_hidden_by_the_reset(lab):
    lab.refused("lab", checks=CHECKS / "between.py")

    assert "Slurm crashed after the last check" in lab.checks("failed")["test_after_a_crash"]
    (reason,) = lab.checks("inconclusive").values()
    assert "slurmctld on ctl exited with status 137" in reason
    assert len(lab.checks("passed")) == 2


def test_the_playbook_that_pytest_switches_with_is_not_for_users(lab):
    assert "Use scenario.yml" in lab.refused("switch")
