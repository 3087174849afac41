"""scenario.yml: what a switch leaves, and what a mistake costs."""

import pytest
from driver import docker

MESSY = (
    "\ufeffDescription: As saved on Windows.\r\n"
    "NODES: 3\r\n\r\n"
    "slurm_conf:\r\n"
    "\tprolog: prolog.sh\r\n"
    "\tpreemptmode: OFF\r\n"
    "\tTmpFS: '/tmp/{{ 6*7 }} $HOME#1'\r\n"
    "partitions:\r\n"
    "\tday: {nodes: ALL, maxtime: 1:30:00, default: YES}\r\n"
    "accounts: {science: {}}\r\n"
    "users: {carol: {account: science}}\r\n"
)
SCRIPT = "\ufeff#!/bin/sh\r\necho '{{ 6*7 }} ${HOME}' >/lab/prolog-ran\r\n"


def test_a_messy_scenario_works_and_leaves_nothing_behind(lab):
    messy = lab.scenario("messy", {"scenario.yml": MESSY, "prolog.sh": SCRIPT})
    overlay = {"MailDomain": {"__ansible_unsafe": "{{ 6*7 }}${x}"}, "JobRequeue": False}

    lab.play("up", scenario=messy, slurm_conf=overlay)

    config = lab.shell(
        "scontrol show config; scontrol show partition day; cat /lab/prolog-ran"
    ).text
    for text in (
        "TmpFS = /tmp/{{ 6*7 }} $HOME#1",
        "MailDomain = {{ 6*7 }}${x}",
        "JobRequeue = 0",
        "MaxTime=01:30:00",
        "Default=YES",
        "TotalNodes=3",
        "{{ 6*7 }} ${HOME}",
    ):
        assert text in config
    lab.shell("cd && sbatch --hold --wrap true", user="carol")

    lab.pytest("verify", "-k", "test_step_spans_two_nodes")

    assert lab.result()["verdict"] == "passed"
    assert lab.result()["slurm_conf"] == {"MailDomain": "{{ 6*7 }}${x}", "JobRequeue": "0"}
    left = lab.shell(
        "scontrol show config; sinfo -N; sacctmgr show account; sacct -a -o User,JobName;"
        "getent passwd; ls /etc/slurm /lab",
        user="root",
    ).text
    assert "MailDomain = {{ 6*7 }}${x}" in left
    for text in ("prolog.sh", "prolog-ran", "$HOME#1", " n3 ", " day", "science", "carol", " wrap"):
        assert text not in left
    assert len(lab.containers()) == 5


MISTAKES = [
    ({"scenario.yml": "slurm_conf: {PreemtMode: CANCEL}"}, "Did you mean PreemptMode?"),
    ({"scenario.yml": "partitions: {a: {MaxTiem: 5}}"}, "Did you mean MaxTime?"),
    ({"scenario.yml": "slurm_conf: {PreemptMode: SOMETIMES}"}, "PreemptMode=SOMETIMES invalid"),
    ({"scenario.yml": "nodes: 3\nslurm_conf: {SelectType: select/none}"}, "select/none"),
    ({"scenario.yml": "slurm_conf: {SchedulerParameters: [bf_window=-5]}"}, "Invalid Sched"),
    ({"scenario.yml": "qos: {a: {MaxJobz: 1}}"}, "MaxJobz"),
    (
        {"scenario.yml": "slurm_conf: {JobSubmitPlugins: lua}", "job_submit.lua": "\nend"},
        "job_submit.lua: Lua syntax error, line 2",
    ),
]


def test_a_mistake_is_named_and_costs_no_job(lab):
    lab.play("up", slurm_conf={"KillWait": 7})
    script = "until [ -e ~/go ]; do sleep 0.2; done"
    job = lab.shell(f"sbatch --parsable --wrap '{script}'").text

    for number, (files, cause) in enumerate(MISTAKES):
        folder = lab.scenario(f"bad{number}", files)
        said = lab.refused("scenario", scenario=folder)
        assert str(folder) in said
        assert cause in said

    assert "KillWait = 7 sec" in lab.shell("scontrol show config").text
    assert len(lab.containers()) == 5
    lab.shell(f"touch ~/go; timeout 120 srun --dependency=afterok:{job} true")
    assert "changed=0" in lab.play("up", slurm_conf={"KillWait": 7}).text


CRASHING_LUA = """
function slurm_job_submit() error("first line\\nsecond line") end
function slurm_job_modify() return slurm.SUCCESS end
"""


def test_a_scenario_that_runs_no_job_is_not_ready(lab):
    lab.play("up")
    folder = lab.scenario("bad", {"scenario.yml": "slurm_conf: {Prolog: /bin/false}"})

    said = lab.refused("scenario", scenario=folder)

    assert "its first job did not run. It was given n1" in said
    assert "prolog failed" in said.partition("The log of n1 ends:")[2]
    assert "ready_job" not in said
    lab.shell("timeout 120 srun -N2 true")


@pytest.mark.slow
def test_a_first_job_that_is_refused_gets_the_advice_that_fits(lab):
    lab.play("up")
    big = lab.scenario("big", {"scenario.yml": "ready_job: [--mem=9G]"})
    lua = {"scenario.yml": "slurm_conf: {JobSubmitPlugins: lua}", "job_submit.lua": CRASHING_LUA}

    assert "list them under ready_job" in lab.refused("scenario", scenario=big)
    said = lab.refused("scenario", scenario=lab.scenario("lua", lua))
    errors = said.partition("The controller's Lua errors:")[2].partition("The controller's log")[0]
    assert "first line second line" in errors
    assert "ready_job" not in said


@pytest.mark.slow
def test_an_edit_of_the_template_takes_effect(lab, checkout):
    checkout.play(lab, "up")
    checkout.edit("roles/scenario/templates/slurm.conf.j2", r"\A", "KillWait=11\n")

    checkout.play(lab, "scenario")

    assert "KillWait = 11" in " ".join(
        docker("exec", f"{lab.name}-ctl", "scontrol", "show", "config").split()
    )
