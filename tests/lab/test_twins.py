"""Twins of the invented sites in tests/sites."""

import json
import shutil

import pytest

from slurmlab.core.paths import ROOT
from slurmlab.scenarios.spec import PROGRAM_KEYS
from slurmlab.slurm.records import host_names, parse_config, parse_fields
from slurmlab.slurm.values import meaning
from slurmlab.twins.siteconf import read_site_conf

SITES = ROOT / "tests" / "sites"
RIDGE = {
    "site_conf": SITES / "ridge/slurm.conf",
    "site_accounts": SITES / "ridge/accounts.cfg",
    "site_qos": SITES / "ridge/qos.txt",
    "site_inventory": SITES / "ridge/inventory.yml",
    "site_user": "realname1",
    "site_programs": "greet.sh",
}
ATTIC = {"site_conf": SITES / "attic/slurm.conf"}
HERON = {"site_conf": SITES / "heron/slurm.conf"}
POND = {"site_conf": SITES / "pond/slurm.conf", "site_qos": SITES / "pond/qos.txt"}
LEAST = """ClusterName=least
SlurmctldHost=nest
SchedulerParameters=batch_sched_delay=0
NodeName=egg CPUs=2 Features=big
PartitionName=flock Nodes=egg Default=YES
"""
RULE = """
function slurm_job_submit() slurm.log_user("rule version 1") return slurm.SUCCESS end
function slurm_job_modify() return slurm.SUCCESS end
"""
PRIVATE = (
    "hunter2",
    "192.0.2",
    "ridge.example",
    "/srv/",
    "realname",
    "oldhead",
    "Généré",
    "flexlm",
)
# Some releases take these without a word, and do not show them.
NEVER_SHOWN = ("CacheGroups", "CheckpointType", "MpiDefault")
SHOWN_AS = {"priority": "prioritytier", "shared": "oversubscribe"}


@pytest.fixture
def twin(lab):
    """The folder that this lab's twin gets."""
    yield ROOT / "twins" / f"twin-{lab.name}"
    for folder in (ROOT / "twins").glob(f"twin-{lab.name}*"):
        shutil.rmtree(folder)


def disagreements(lab, site_conf, twin):
    """Between the site's files and the running twin, but for the changes that it lists."""
    record = json.loads((twin / "twin.json").read_text())
    changed = {it["what"].split(":")[0].split("=")[0] for it in record["changes"]}
    changed |= {it["what"].split("=")[0] for it in record["findings"]}
    conf = read_site_conf(site_conf)
    config = parse_config(lab.shell("scontrol show config").stdout)
    shown = parse_fields(lab.shell("scontrol -a show partition").stdout, "PartitionName")
    partitions = {it["PartitionName"]: it for it in shown}
    kept = set(lab.shell("sinfo -ahN -o %N").text.split())
    assert partitions.keys() == conf.partitions.keys()
    for name, members in conf.members.items():
        assert set(host_names(partitions[name]["Nodes"])) == members & kept != set()
    pairs = [(conf.settings, config), *((conf.partitions[it], partitions[it]) for it in partitions)]
    found = []
    for written, fields in pairs:
        small = {key.lower(): value for key, value in fields.items()}
        for key, it in written.items():
            key = SHOWN_AS.get(key, key)
            is_exempt = it.key in {*changed, *PROGRAM_KEYS, "Nodes", *NEVER_SHOWN}
            if not is_exempt and meaning(key, it.value) != meaning(key, small.get(key, "?")):
                found.append((it, small.get(key)))
    return found


def require_privacy(*places):
    texts = [place for place in places if isinstance(place, str)]
    files = [it for place in places if not isinstance(place, str) for it in place.rglob("*.*")]
    for text in [*texts, *(it.read_text() for it in files if it.is_file())]:
        assert not [word for word in PRIVATE if word in text]


@pytest.mark.slow
def test_a_large_site_comes_up_as_written(lab, twin):
    output = lab.play("up", **RIDGE).stdout

    assert "8 of 1274 are kept" in output
    assert disagreements(lab, RIDGE["site_conf"], twin) == []
    assert lab.shell(
        "srun -I60 -p gpu --gres=gpu:x2:1 -L cad printenv SLURMD_NODENAME GREETING"
    ).text in (
        "g1-ib from-ridge",
        "g2-ib from-ridge",
    )
    assert (
        lab.shell("srun -I60 -p gpu --gres=gpu:2,scratch:1G printenv SLURMD_NODENAME").text == "h3"
    )
    assert lab.shell("srun -I60 -p gpu -G3 -N1 printenv CUDA_VISIBLE_DEVICES").text == "0,1,2"
    assert lab.shell("srun -I60 -p big.mem -A physics -q long -C fat -N2 true").returncode == 0
    assert "top" in lab.shell("scontrol show topology").text
    nodes = parse_fields(lab.shell("scontrol -a show node").stdout, "NodeName")
    assert sorted(it["NodeAddr"] for it in nodes) == [f"n{number}" for number in range(1, 9)]
    assert "10:00:00" in lab.shell("sacctmgr -nP show assoc user=bob format=maxwall").text
    logs = lab.shell("cat /var/log/slurm/* /etc/slurm/*.*", user="root").stdout
    require_privacy(output, logs, twin)
    assert (twin / "job_submit.lua").read_bytes() == (SITES / "ridge/job_submit.lua").read_bytes()
    assert twin.stat().st_mode & 0o077 == 0
    assert "/twin-*/" in (twin.parent / ".gitignore").read_text()
    assert "changed=0" in lab.play("up", **RIDGE).text

    lab.pytest("verify", f"--lab-scenarios={twin}", "-k", "plain_job or policy or victim_finishes")
    assert lab.result()["verdict"] == "passed", lab.result()
    assert len(lab.checks("passed")) == 11
    assert "test_plain_job_runs[staff]" in lab.checks("passed")
    assert "AllowGroups=alice" in lab.shell("scontrol show partition staff").text
    require_privacy(lab.reports)

    description = twin / "scenario.yml"
    description.write_text(description.read_text().replace("KillWait: '20'", "KillWait: '21'"))
    assert "has been edited, and is left alone" in lab.refused("up", **RIDGE)
    assert "KillWait: '21'" in description.read_text()


def test_an_upgrade_is_rehearsed(lab, twin):
    quick = "-k 'takes_every or plain_job'"
    output = lab.refused("matrix", **ATTIC, slurm="20.11,26.05", pytest_args=quick)

    matrix = json.loads((lab.reports / "matrix.json").read_text())
    old, new = ({it["what"]: it for it in matrix["findings"][at]} for at in ("20.11", "26.05"))
    assert {"SelectType=select/cons_res", "FutureKnob=7", "DefaultStorageHost"} <= new.keys()
    assert "SelectType=select/cons_res" not in old
    news = {it["what"] for it in matrix["new"][0]["findings"]}
    assert {"SelectType=select/cons_res", "TaskPluginParam=Sched"} <= news
    assert "FutureKnob=7" in old.keys() - news
    assert "Bad TaskPluginParam" in new["TaskPluginParam=Sched"]["words"]
    assert "cgrup" in old["ProctrackType=proctrack/cgrup"]["words"]
    assert not [it for it in (*old, *new) if it.startswith("TaskPlugin=")]
    assert new["SelectType=select/cons_res"]["where"] == "slurm.conf, line 10"
    assert new["SelectType=select/cons_res"]["how"] == "refuses"
    assert "cons_res" in new["SelectType=select/cons_res"]["words"]
    for version in ("20.11", "26.05"):
        outcomes = {
            it["id"].partition("::")[2]: it["outcome"] for it in lab.result(version)["checks"]
        }
        assert outcomes["test_slurm_takes_every_setting"] == "failed"
        assert outcomes["test_plain_job_runs[work]"] == "passed"
        assert outcomes["test_plain_job_runs[club]"] == "passed"
    page = (lab.reports / "matrix.html").read_text()
    assert page.index("for a twin of attic") < page.index("New in 26.05") < page.index("Not rehe")
    require_privacy(output, lab.reports)
    assert lab.leftovers() == []


@pytest.mark.slow
@pytest.mark.parametrize("version", ["20.11", "22.05", "24.11", "26.05"])
@pytest.mark.parametrize("site", [RIDGE, ATTIC], ids=["ridge", "attic"])
def test_every_check_of_a_twin(lab, twin, site, version):
    lab.attempt("lab", **site, slurm=version, keep=True)

    assert lab.result()["stopped"] == ""
    assert lab.checks("inconclusive") == {}
    assert lab.checks("failed").keys() <= {"test_slurm_takes_every_setting"}
    passed = " ".join(lab.checks("passed"))
    for words in ("dead_node", "throttle", "victim", "not_preempted"):
        assert words in passed
    assert "prolog_failure_holds" in passed or "retry_moves" in passed
    assert disagreements(lab, site["site_conf"], twin) == []


def site_with(lab, lines, **files):
    return lab.scenario("site", {"slurm.conf": LEAST + lines} | files)


def test_slurm_conf_alone_runs_jobs_in_every_open_partition(lab, twin):
    chosen = "-k 'plain_job or test_twin or cancels_lower or two_nodes'"
    output = lab.play("lab", **HERON, pytest_args=chosen, keep=True).stdout

    opened = ("repair", "flock", "club", "staff", "paying")
    assert lab.checks("passed").keys() == {
        *(f"test_plain_job_runs[{it}]" for it in opened),
        "test_job_runs_in_a_reservation[course]",
        "test_higher_tier_cancels_lower[standin-by-standin-urgent]",
        "test_step_spans_two_nodes[flock]",
        "test_slurm_takes_every_setting",
    }
    assert lab.result()["twin"]["findings"] == []
    assert "The limits of QOS keeper, daily and capped are unknown" in output
    srun = "cd && srun -p flock -q daily"
    assert lab.shell(f"{srun} printenv PMI_RANK").text == "0"
    greedy = f"{srun} --mem=20 perl -e '$x = q(a) x 9e7; sleep 60'"
    assert "Exceeded job memory limit" in lab.shell(greedy, check=False).text
    require_privacy(output, lab.reports, twin)


@pytest.mark.slow
@pytest.mark.parametrize("version", ["20.11", "22.05", "24.11", "26.05"])
def test_each_way_of_preempting_by_qos_is_checked(lab, twin, version):
    lab.play("lab", **POND, slurm=version, pytest_args="-k 'preempt or plain_job'")

    assert {
        "test_higher_tier_cancels_lower[free-by-urgent]",
        "test_requeued_victim_finishes_afterwards[again-by-urgent]",
        "test_suspended_victim_resumes[normal-by-urgent]",
        "test_partition_is_not_preempted[normal-by-free]",
        "test_plain_job_runs[gpu]",
    } <= lab.checks("passed").keys()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("site", "change", "failures"),
    [
        (
            RIDGE,
            "scontrol update PartitionName=scavenge PriorityTier=3\n"
            "scontrol update PartitionName=main PreemptMode=CANCEL",
            {"test_partition_is_not_preempted[main-by-scavenge]": "it was preempted"},
        ),
        (
            ATTIC,
            "scontrol update PartitionName=work PreemptMode=CANCEL",
            {"test_suspended_victim_resumes[work-by-rush]": "it ended PREEMPTED"},
        ),
        (
            POND,
            "sacctmgr -i modify qos urgent set Preempt-=free\n"
            "sacctmgr -i modify qos free set Preempt=normal\n"
            "sacctmgr -i modify qos normal,again set PreemptMode=cancel",
            {
                "test_higher_tier_cancels_lower[free-by-urgent]": "did not reach PREEMPTED",
                "test_requeued_victim_finishes_afterwards[again-by-urgent]": "it ended PREEMPTED",
                "test_suspended_victim_resumes[normal-by-urgent]": "it ended PREEMPTED",
                "test_partition_is_not_preempted[normal-by-free]": "it was preempted",
            },
        ),
    ],
    ids=["tiers", "suspension", "qos"],
)
def test_preemption_checks_fail_where_slurm_departs_from_the_files(
    lab, twin, site, change, failures
):
    """A program that the site hands over makes the change, as the victim starts."""
    folder = shutil.copytree(site["site_conf"].parent, lab.folder / "site")
    conf = folder / "slurm.conf"
    conf.write_text(f"{conf.read_text()}PrologSlurmctld=/srv/depart.sh\n")
    script = f'[ "$SLURM_JOB_NAME" = victim ] || exit 0\nPATH=/usr/bin\n{change}\nexit 0'
    (folder / "depart.sh").write_text(f"#!/bin/sh\n{script}\n")
    chosen = " or ".join(it.partition("[")[2].rstrip("]") for it in failures)
    variables = {"site_conf": folder, "site_programs": "depart.sh", "pytest_args": f"-k '{chosen}'"}

    lab.refused("lab", **site | variables)

    assert lab.checks("failed").keys() == failures.keys(), lab.result()
    for check, words in failures.items():
        assert words in lab.checks("failed")[check]


@pytest.mark.slow
def test_a_lua_script_that_does_not_load_leaves_a_running_twin_alone(lab, twin):
    site = site_with(lab, "JobSubmitPlugins=lua\n", **{"job_submit.lua": RULE})
    lab.play("up", site_conf=site)
    job = lab.shell("cd && sbatch -Q --parsable --wrap='sleep 999' 2>/dev/null").text

    for ending, words in (("if then", "does not load"), ("require 'ours'", "only the site has")):
        (site / "job_submit.lua").write_text(f"{RULE}{ending}\n")
        assert words in lab.refused("up", site_conf=site)

    assert lab.shell(f"squeue -h -j {job} -o %T").text == "RUNNING"
    assert "rule version 1" in lab.shell("cd && sbatch --hold --wrap=true").text
    assert (twin / "job_submit.lua").read_text() == RULE


@pytest.mark.slow
@pytest.mark.parametrize("version", ["22.05", "26.05"])
def test_a_mistake_in_what_the_twin_replaces_is_still_found(lab, twin, version):
    refused = {
        "AuthType=auth/mnuge",
        "TaskPlugin=task/afinity",
        "TopologyPlugin=topology/tre",
        "MpiDefault=pmixx",
        "JobSubmitPlugins=lau",
        "CliFilterPlugins=lua",
    }
    valid = (
        "ProctrackType=proctrack/cgroup\nPrologFlags=Contain\nAuthAltTypes=auth/jwt\n"
        "JobContainerType=job_container/tmpfs\nJobCompType=jobcomp/elasticsearch\n"
    )
    newer = (
        "PowerAction=up Location=slurmctld Program=/srv/up\nPartitionName=b Nodes=feature{big}\n"
    )
    lines = "\n".join([*refused, "NodeName=x State=IDEL", "PartitionName=c Nodes=x AlocNodes=egg"])
    site = site_with(lab, f"{valid}{newer}{lines}\n", **{"cli_filter.lua": "if then\n"})
    conf = site / "slurm.conf"
    conf.write_text(conf.read_text().replace("ClusterName=least\nSlurmctldHost=nest\n", ""))

    lab.refused("lab", site_conf=site, slurm=version, pytest_args="-k 'takes_every or plain_job'")

    refused |= {"State=IDEL", "AlocNodes"}
    refused |= {"a file with no ClusterName", "a file with no SlurmctldHost"}
    refused |= {"PowerAction", "Nodes=feature{big}"} if version == "22.05" else set()
    findings = lab.result()["twin"]["findings"]
    assert {it["what"] for it in findings if it["how"] == "refuses"} == refused
    assert lab.checks("failed").keys() == {"test_slurm_takes_every_setting"}
    assert "test_plain_job_runs[b]" in lab.checks("passed")
    assert "cli_filter.lua does not load" in lab.refused("up", site_conf=site, slurm=version)


def test_a_broken_file_is_named_before_anything_starts(lab, twin):
    (lab.folder / "slurm.conf").write_text("ClusterName=x\nInclude gone.conf\n")

    assert "slurm.conf, line 2: the Include gone.conf is missing" in lab.refused(
        "up", site_conf=lab.folder
    )
    assert lab.leftovers() == []
    assert not twin.exists()
