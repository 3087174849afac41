"""Acceptance of labs that are set up as real sites are, and of some that only look sound."""

import shlex

import pytest
import yaml
from driver import BIN, run, wait_until
from standin import BATCH, NEWEST_AND_OLD, StandIn, only

from slurmlab.poller import ArrayPoller, Reply

slow_on_both = pytest.mark.parametrize("version", ["26.05", "22.05"])
# 118 nodes that power saving has stopped. Resuming one leaves a trace, and never brings it up.
CLOUD = r"""
printf '#!/bin/sh\necho "$1" >>/lab/resumed\n' >/lab/resume && chmod 755 /lab/resume
sed -i '/^PartitionName=main/s/c\[01-02\]/c[01-120]/; /^PartitionName=main/i\
NodeName=c[03-120] CPUs=4 State=CLOUD Weight=9' /etc/slurm/slurm.conf
cat >>/etc/slurm/slurm.conf <<CONF
ResumeProgram=/lab/resume
SuspendProgram=/bin/true
SuspendTime=36000
SuspendExcNodes=c[01-02]
CONF
sinfo -V | grep -q ' 22' && echo PrivateData=cloud >>/etc/slurm/slurm.conf
lab-daemon stop slurmctld && lab-daemon start slurmctld
"""


@pytest.mark.parametrize("version", NEWEST_AND_OLD)
def test_a_site_on_which_jobs_cannot_start_or_go_elsewhere_does_not_pass(lab, version):
    site = StandIn(lab, "stage-cloud", slurm=version)
    site.root("scontrol update PartitionName=new State=DOWN")
    down = {"partitions": {"new": {"State": "down"}}}

    rerouted = {"name": "new", "partition": "new", "options": {"comment": "short"}}
    done = site.accept(targets=[rerouted], expect=down)
    assert "Verdict: inconclusive" in done.text
    assert "0 of 1 targets" in done.text
    assert "the partition main, not new" in lab.checks("inconclusive")["test_plain_job_runs[new]"]
    assert len(site.accounted("state")) == 1

    site.root("scontrol update PartitionName=main State=INACTIVE")
    site.reserve("works", "Nodes=ALL Users=root Flags=MAINT,IGNORE_JOBS")
    site.accept(expect=down)
    assert {name: why.split(". If")[0] for name, why in lab.checks("failed").items()} == {
        "test_nodes_are_in_service": (
            "out of service: c[01-02]: held for maintenance by the reservation works"
        ),
        "test_partitions_take_jobs": "partitions that take no jobs: main has State=INACTIVE",
    }

    # What is written down holds as it is, and no longer once something has changed.
    file = lab.folder / "expect.yml"
    accept = [BIN / "slurmlab", "accept", *site.argv()[2:]]
    assert f"promises to {file}" in run(*accept, "--write-expect", file).text
    written = file.read_text()
    assert yaml.safe_load(written)["site_expect"]["reservations"] == {
        "works": {"Nodes": "c[01-02]"}
    }
    assert "exists, and may hold your edits" in run(*accept, "--write-expect", file).text
    assert file.read_text() == written
    done = site.accept("-e", f"@{file}")
    assert done.returncode == 0, done.stdout

    site.root("scontrol delete reservation=works; scontrol update PartitionName=main MaxTime=60")
    site.root("scontrol update PartitionName=new DenyAccounts=guests")
    site.reserve("all", "Nodes=ALL Users=root Flags=IGNORE_JOBS")
    site.accept("-e", f"@{file}")
    assert lab.checks("failed").keys() >= {
        "test_promise_is_kept[partitions.main.MaxTime]",
        "test_promise_is_kept[partitions.new.AllowAccounts]",
        "test_promise_is_kept[reservations.works.Nodes]",
    }
    assert "outside the reservation all" in lab.checks("failed")["test_partitions_take_jobs"]

    file.unlink()
    run(*accept, "--write-expect", file)
    assert site.accept("-e", f"@{file}").returncode == 0


@pytest.mark.slow
@slow_on_both
def test_padded_names_sockets_and_cloud_nodes(lab, version):
    site = StandIn(lab, "stage-cloud", slurm=version)
    site.root(CLOUD)
    wait_until(lambda: "gpu:a100:2(S:1,3)" in site.root("scontrol show node c02; true"), "c02")
    wait_until(lambda: "unk" not in site.root("sinfo -ho %t"), "the nodes")
    expect = {
        "slurm_conf": {"RequeueExit": "40-45,46-50"},
        "partitions": {"main": {"Nodes": "c[01-120]", "TotalNodes": 120}},
        "nodes": {"c[01-120]": {"CPUs": 4}, "c02": {"Gres": "gpu:a100:2"}},
    }
    everything = {"targets": [BATCH | {"sweep": True}], "expect": expect}

    plan = site.accept("--check", **everything).text
    assert "test_every_node_runs_a_job[batch]: 2 jobs" in plan
    assert "c[03-99,100-120] are powered down" in plan
    assert "the sweep leaves them out" in plan
    plan = site.accept("--check", targets=[BATCH | {"sweep": "all"}]).text
    assert "test_every_node_runs_a_job[batch]: 120 jobs" in plan
    assert "the sweep starts them all" in plan

    done = site.accept(**everything)
    assert done.returncode == 0, done.stdout
    assert "A job ran on 2 of 120 nodes" in done.text
    assert "exit code 44 requeues a job here" in done.text
    assert site.root("cat /lab/resumed 2>/dev/null; true") == ""

    site.accept(*only("every_node"), targets=[BATCH | {"sweep": "all"}], limits={"wait_seconds": 5})
    assert "c03" in site.root("cat /lab/resumed").replace("[", "")


@pytest.mark.slow
@slow_on_both
def test_private_data_a_submit_limit_and_required_options(lab, version):
    site = StandIn(lab, "stage-qos", is_empty=True, slurm=version)
    site.add_bystanders("bob -q scavenger -w n1", "alice -H")
    gpu = {"name": "gpu", "partition": "gpu", "account": "science", "options": {"gres": "gpu:1"}}
    single = {"name": "single", "partition": "main", "qos": "single", "sweep": True}
    policies = [
        {"name": it, "target": "gpu", "omit": [it], "refused": f"needs --{it}"}
        for it in ("gres", "account")
    ]

    done = site.accept(targets=[single, gpu], policies=policies)

    assert done.returncode == 0, done.stdout
    assert "2 of 2 targets, 2 of 2 policies and 4 nodes. A job ran on 2 of 4" in done.text
    too_tight = {name for name, why in lab.checks("skipped").items() if "jobs at once" in why}
    assert too_tight == {
        "test_dependency_waits_for_success[single]",
        "test_throttle_lets_one_task_run_at_a_time[single]",
    }
    assert "Left out were n[3-4]: reserved as upkeep" in (lab.reports / "report.html").read_text()

    demoted = {"qos": "normal", "options": {"comment": "demote"}}
    site.accept(*only("plain_job"), targets=[BATCH | demoted])
    assert "got the qos scavenger, not normal" in str(lab.checks("inconclusive"))


@pytest.mark.slow
@slow_on_both
def test_the_cluster_that_site_setup_names_is_the_one_accepted(lab, version):
    site = StandIn(lab, slurm=version)
    site.add_sibling()
    # The first cluster's jobs have the same ids, which must not be taken for the second's.
    low = {"name": "low", "partition": "low"}

    done = site.accept(setup="export SLURM_CLUSTERS=other", targets=[low])

    assert done.returncode == 0, done.stdout
    assert lab.result()["site"]["cluster"] == "other"
    assert site.ran("cluster", "--allclusters") == {("other",)}
    assert "test_throttle_lets_one_task_run_at_a_time[low]" in lab.checks("passed")
    assert "accepts one cluster" in site.accept(setup="export SLURM_CLUSTERS=lab,other").text


@pytest.mark.slow
@slow_on_both
def test_a_job_is_pinned_to_its_cluster_of_a_federation(lab, version):
    """On the sibling, a job in `main` would preempt at once."""
    site = StandIn(lab, slurm=version)
    site.add_sibling()
    site.federate()
    sbatch = "runuser -u bob -- sbatch -M other -p low -N2 --exclusive -D /tmp -o /dev/null"
    site.root(f"{sbatch} --wrap 'sleep infinity'")

    def theirs():
        return site.root("squeue -M other -hu bob -O state,restartcnt").split()

    wait_until(lambda: theirs() == ["RUNNING", "0"], "bob's job")

    done = site.accept(targets=[BATCH])
    assert done.returncode == 0, done.stdout
    # This one has to wait here, and so would go there.
    stuck = {"targets": [BATCH | {"options": {"exclusive": True}}], "limits": {"wait_seconds": 5}}
    site.accept(*only("plain_job"), **stuck)
    assert "still PENDING" in str(lab.checks("inconclusive"))
    assert site.ran("cluster", "--allclusters") == {("lab",)}
    assert theirs() == ["RUNNING", "0"]


@pytest.mark.slow
@slow_on_both
def test_the_poller_follows_a_job_to_a_sibling(lab, version):
    site = StandIn(lab, is_empty=True, slurm=version, slurm_conf={"MinJobAge": 2})
    site.add_sibling()
    site.federate()
    site.root("scontrol update PartitionName=main State=DOWN")

    def as_alice(argv):
        done = lab.shell(f"{shlex.join(argv)} 2>/tmp/stderr", check=False)
        return Reply(done.returncode, done.stdout, lab.shell("cat /tmp/stderr").stdout)

    script = "until [ -e /lab/end ]; do sleep 0.2; done; exit 3"
    job = int(lab.shell(f"sbatch --parsable -o /dev/null --wrap '{script}'").stdout.split(";")[0])
    wait_until(lambda: "REVOKED" in site.root(f"squeue -ahj {job} -t all -o %T"), "the sibling")

    poller = ArrayPoller(job, run=as_alice)
    status = poller.poll()
    assert (status.summary, status.finished) == ("running", False)
    site.root("touch /lab/end")
    assert poller.wait(timeout=120, interval=0.5).states == {None: "FAILED"}

    listing = f"squeue --sibling -ah -t all -o %A | grep {job}; true"
    wait_until(lambda: not site.root(listing), "both controllers to forget it")
    assert ArrayPoller(job, run=as_alice).poll().states == {None: "FAILED"}
