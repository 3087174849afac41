"""The edit loop on a running lab: apply, and the commands that only look."""

import json
import shutil
import subprocess

import pytest
from driver import BIN, CHECKS, run, wait_until

from slurmlab.core.paths import ROOT

VERSIONS = [
    "26.05",
    *(pytest.param(it, marks=pytest.mark.slow) for it in ("24.11", "22.05", "20.11")),
]
LUA = """
function slurm_job_submit(job) {} return slurm.SUCCESS end
function slurm_job_modify() return slurm.SUCCESS end
"""
FIRST = {
    "slurm_conf": {"JobSubmitPlugins": "lua"},
    "partitions": {"main": {"Nodes": "ALL", "Default": "YES"}, "side": {"Nodes": "n1"}},
    "qos": {"fast": {"Priority": "1"}},
}
STATE = (
    "cat /etc/slurm/*; scontrol show config | grep -i -e ^Epilog -e ^SchedulerP; "
    "sinfo -ho'%R %N %E'; sacctmgr -nP show qos; sacctmgr -nP show assoc; scontrol show reservation"
)


class Editor:
    """A running lab with one job that runs and one that waits, and its scenario's folder."""

    def __init__(self, lab, version):
        self.lab, self.description = lab, dict(FIRST)
        self.write({"job_submit.lua": LUA.format("")})
        lab.play("up", slurm=version, scenario=self.folder)
        self.running, self.held = (
            lab.shell(f"sbatch --parsable {it}").text
            for it in ("-wn1 --wrap='tail -f /dev/null'", "-pside --hold --wrap=true")
        )
        wait_until(lambda: self.jobs() == "RUNNING PENDING", "the job's start")

    def write(self, files=None, **keys):
        text = json.dumps(self.description | keys)
        self.folder = self.lab.scenario("mine", {"scenario.yml": text} | (files or {}))

    def jobs(self):
        return self.lab.shell(f"squeue -Si -j{self.running},{self.held} -ho%T").text

    def controller(self):
        return self.lab.shell("pgrep -o slurmctld", "ctl").text

    def apply(self, files=None, **keys):
        self.write(files, **keys)
        self.description |= keys
        said = self.lab.play("apply").text
        assert self.jobs() == "RUNNING PENDING"
        return said

    def refused(self, files=None, **keys):
        before = self.lab.shell(STATE).text
        saved = {it: (self.folder / it).read_text() for it in files or ()}
        self.write(files, **keys)
        said = self.lab.refused("apply")
        self.write(saved)
        assert (self.lab.shell(STATE).text, self.jobs()) == (before, "RUNNING PENDING")
        return said

    def comment(self):
        return self.lab.shell("squeue -ho%k -j$(sbatch --parsable --hold --wrap=true)").text


@pytest.mark.parametrize("version", VERSIONS)
def test_each_edit_takes_effect_with_the_least_that_it_needs(lab, version):
    editor = Editor(lab, version)
    first = editor.controller()

    assert "Nothing has changed" in editor.apply()
    for word in ("one", "two"):
        said = editor.apply({"job_submit.lua": LUA.format(f'job.comment = "{word}"')})
        assert "Applied job_submit.lua. No daemon" in said
        assert editor.comment() == word

    prolog = {"hello.sh": "#!/bin/sh\necho print hello"}
    settings = FIRST["slurm_conf"] | {"TaskProlog": "hello.sh"}
    assert "were reconfigured" in editor.apply(prolog, slurm_conf=settings)
    assert lab.shell("srun -wn2 true").text.endswith("hello")
    assert editor.controller() == first

    accounts = {"accounts": {"lab": {}}, "users": {"carol": {"Account": "lab", "MaxJobs": "1"}}}
    reservation = {"Nodes": "n2", "Users": "bob", "StartTime": "now+1days", "Duration": "5"}
    editor.apply(qos={"fast": {"Priority": "9"}}, reservations={"later": reservation}, **accounts)
    editor.apply(qos={}, users={"carol": {"Account": "lab", "MaxJobs": "3"}})
    editor.apply(accounts={"art": {}}, users={"carol": {"Account": "art", "MaxJobs": "2"}})
    shown = "sacctmgr -nP show assoc user=carol format=maxjobs; sacctmgr -nP show qos format=name"
    assert lab.shell(shown).text == "2 normal"
    assert "ReservationName=later" in lab.shell("scontrol show res", user="carol").text

    assert "were restarted, for the nodes" in editor.apply(nodes=3)
    assert lab.shell("srun -wn3 hostname").text.endswith("n3")
    assert editor.controller() != first
    editor.apply(nodes=2)
    assert len(lab.containers()) == 5
    assert lab.shell("sacct -nX --name=slurmlab-ready -ostate").text == "COMPLETED"
    assert "changed=0" in lab.play("up", slurm=version, scenario=editor.folder).text


@pytest.mark.slow
@pytest.mark.parametrize("version", VERSIONS)
def test_a_mistake_leaves_the_lab_as_it_was(lab, version):
    editor = Editor(lab, version)
    editor.apply({"job_submit.lua": LUA.format('job.comment = "good"')})

    def setting(**settings):
        return {"slurm_conf": FIRST["slurm_conf"] | settings}

    for script, words in {
        "function (": "Lua syntax error",
        "function slurm_job_modify() end": "Lua script has an error",
        LUA.format("job.comment = nothing.here"): "Lua script has an error",
    }.items():
        assert words in editor.refused({"job_submit.lua": script})
    assert "Slurm refuses it" in editor.refused(**setting(PriorityType="priority/nosuch"))
    assert "Invalid" in editor.refused(**setting(SchedulerParameters=["bf_interval=-5"]))
    assert "a change of ClusterName" in editor.refused(**setting(ClusterName="other"))
    assert f"partition side: {editor.held}" in editor.refused(partitions={"main": {"Nodes": "ALL"}})
    assert f"of their nodes: {editor.running}" in editor.refused(node={"CPUs": "8"})
    assert "Slurm refuses" in editor.refused(qos={"fast": {"Priority": "5"}, "new": {"Bad": "1"}})
    assert editor.comment() == "good"


def test_a_check_applies_edits_and_the_next_finds_none(lab):
    lab.play("up")

    for _ in range(2):
        done = lab.pytest(CHECKS / "edits.py")

        assert len(lab.checks("passed")) == 4, done.stdout
        assert lab.result()["slurm_conf"] == {}


@pytest.mark.slow
def test_a_twin_takes_edits_of_the_sites_files(lab):
    site = shutil.copytree(ROOT / "tests" / "sites" / "pond", lab.folder / "site")
    here = {"cwd": lab.folder, "check": True}
    conf = site / "slurm.conf"
    conf.write_text(f"{conf.read_text()}JobSubmitPlugins=lua\n")
    (site / "job_submit.lua").write_text(LUA.format(""))
    lab.command("up", f"--site-conf={site}", **here)
    job = lab.shell("sbatch --parsable --hold --wrap=true").text
    conf.write_text(f"{conf.read_text()}MaxArraySize=33\n")

    assert "give the lab_site_* variables again" in lab.command("apply").text
    assert "Applied MaxArraySize." in lab.command("apply", f"--site-conf={site}", **here).text

    assert "MaxArraySize = 33" in lab.shell("scontrol show config").text
    assert lab.shell("squeue -ho%i").text == job

    (site / "job_submit.lua").write_text(LUA.format('slurm.log_user("edited")'))
    said = lab.command("apply", f"--site-conf={site}", **here).text

    assert "Applied job_submit.lua." in said and "The twin is in" not in said
    assert "edited" in lab.shell("sbatch --wrap=true").text


def test_status_logs_and_ansible_on_a_running_lab(lab, tmp_path):
    lab.play("up", scenario="requeue-prolog")
    ansible = [BIN / "ansible", "-e", f"lab_name={lab.name}", "--become", "-m", "service", "-a"]

    run(*ansible, "name=slurmd state=stopped", "compute", "-l", "n1", check=True)

    status = lab.command("status", check=True).text
    assert f"{lab.name}: partly down" in status and "scenario: requeue-prolog" in status
    assert "slurmd on n1 is not running" in status and "slurmd on n2" not in status
    assert {it.split()[0] for it in lab.command("logs", "n1").stdout.splitlines()} == {"n1"}
    assert "Did you mean ctl?" in lab.command("logs", "ctld").text

    run(*ansible, "name=slurmd state=started", f"{lab.name}-n1", check=True)

    assert f"{lab.name}: running" in lab.command("status").text
    argv, seen = [BIN / "slurmlab", "logs", f"--name={lab.name}", "-fn0", "ctl"], tmp_path / "seen"
    with seen.open("w") as file, subprocess.Popen(argv, stdout=file) as follower:
        try:
            lab.play("scenario")
            job = lab.shell("sbatch --parsable --wrap=true").text
            wait_until(lambda: f"JobId={job}" in seen.read_text(), "the new log's lines")
        finally:
            follower.terminate()
