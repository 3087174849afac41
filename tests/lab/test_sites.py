"""accept.yml against a lab that stands in for a site. Other people's jobs survive every run."""

import itertools
import os
import shutil
import signal
from pathlib import Path

import psutil
import pytest
from driver import BIN, run, wait_until
from standin import BATCH, NEWEST_AND_OLD, QUICK, StandIn, only

VERSIONS = [*NEWEST_AND_OLD, pytest.param("20.11", marks=pytest.mark.slow)]
POLICIES = [
    {"name": "plain", "accepted": True},
    {"name": "mining", "options": {"comment": "mining"}, "refused": "no mining here"},
    {"name": "quick", "options": {"comment": "quick"}, "changed": {"TimeLimit": "3"}},
]


@pytest.fixture(params=VERSIONS)
def site(lab, request):
    return StandIn(lab, slurm=request.param)


def test_a_sound_site_is_read_and_accepted(site, lab):
    expect = {
        "slurm_conf": {"preemptmode": "requeue", "SchedulerParameters": ["bf_interval=1"]},
        "partitions": {"main": {"TotalNodes": 2, "MaxTime": "48:00:00", "Nodes": "n1,n2"}},
        "nodes": {"n[1-3]": {"CPUs": 4}},
    }
    before = site.next_job_id()

    done = site.accept("--limit", "login", expect=expect, limits={})
    assert done.returncode == 0, done.stdout
    assert "Checked: 6 of 6 promises" in done.text
    assert "No job was run." in done.text
    assert "never done on a site" in lab.checks("skipped")["test_controller_restart_loses_no_job"]
    assert site.logins().count("Accepted publickey") == 1
    times = [it["at"] for it in lab.result()["site"]["commands"]][1:]
    assert min(later - earlier for earlier, later in itertools.pairwise(times[1:])) >= 0.45

    everything = {"targets": [BATCH | {"sweep": True}], "policies": POLICIES, "expect": expect}
    earlier = lab.result()
    plan = site.accept("--check", **everything)
    assert plan.returncode == 0, plan.stdout
    assert "at most 13 jobs and 4.67 CPU hours" in plan.text
    assert (site.next_job_id(), site.run_folders(), lab.result()) == (before, [], earlier)

    done = site.accept(**everything)
    assert done.returncode == 0, done.stdout
    counts = "Checked 6 of 6 promises, 1 of 1 targets, 3 of 3 policies and 3 nodes."
    assert f"{counts} A job ran on 2 of 3 nodes." in done.text.partition("Verdict: ")[2]
    assert len([name for name in lab.checks("passed") if name.endswith("[batch]")]) == 9
    assert len([name for name in lab.checks("passed") if "policy" in name]) == 3
    assert site.run_folders() == []
    assert site.logins().count("Accepted publickey") == 3
    rows = site.root("sacct -aXnP -S now-1hour -o jobname,partition,timelimit,reqcpus").split()
    assert {row.split("|")[1] for row in rows if row.startswith("slurmlab-run")} == {"main"}
    assert not any(
        "UNLIMITED" in row or "2-00" in row for row in rows if row.startswith("slurmlab-run")
    )
    page = (lab.reports / "report.html").read_text()
    assert "It ran in cluster lab, partition main, qos normal, nodes n[1-2]." in page
    for words in ("Signature", "48:00:00", "2-00:00:00", "sbatch --test-only", "was not tested"):
        assert words in page


def test_planted_faults_are_named(site, lab):
    site.accept()
    before = shutil.copytree(lab.reports, lab.folder / "before")

    site.root("scontrol update NodeName=n3 State=DRAIN Reason='bad DIMM under JobId=2'")
    site.root("scontrol update PartitionName=main MaxTime=1-0")
    wrong = [
        POLICIES[1] | {"refused": "other words"},
        POLICIES[2] | {"changed": {"TimeLimit": "4"}},
        {"name": "lax", "refused": "anything"},
        {"name": "strict", "options": {"comment": "mining"}, "accepted": True, "target": "batch"},
    ]
    site.accept(
        *only("test_site or policy"),
        expect={
            "partitions": {"main": {"MaxTime": "2-0"}, "gone": {"State": "UP"}},
            "slurm": "19.05",
        },
        targets=[BATCH, {"name": "nowhere", "partition": "missing"}],
        policies=[it | {"target": "batch"} for it in wrong],
    )
    expected = {
        "test_nodes_are_in_service": "bad DIMM under JobId=...",
        "test_versions_agree": "expected Slurm 19.05",
        "test_promise_is_kept[partitions.main.MaxTime]": "promised 2-0, found 1-00:00:00",
        "test_promise_is_kept[partitions.gone.State]": "does not exist",
        "test_target_would_take_a_job[nowhere]": "nvalid partition",
        "test_policy_holds[mining]": "not with 'other words'",
        "test_policy_holds[quick]": "found accepted TimeLimit=00:03:00",
        "test_policy_holds[lax]": "was not refused",
        "test_policy_holds[strict]": "no mining here",
    }
    failed = lab.checks("failed")
    assert failed.keys() == expected.keys(), lab.checks("inconclusive")
    assert all(words in failed[name] for name, words in expected.items()), failed

    assert site.accept(expect={"unavailable_nodes": "n[3-4]"}).returncode == 0
    changes = run(BIN / "slurmlab", "diff", before, lab.reports)
    assert changes.returncode == 1
    assert "adds n3" in changes.text
    assert "adds MaxTime=1-00:00:00 and drops MaxTime=2-00:00:00" in changes.text

    unused = site.next_job_id()
    done = site.accept(expect={"partitions": {"main": {"MaxTiem": "1-0"}}}, targets=[BATCH])
    assert "Did you mean MaxTime?" in done.text
    assert (lab.checks("passed"), site.next_job_id()) == ({}, unused)

    full = [BATCH | {"options": {"exclusive": True}, "sweep": True}]
    site.accept(targets=full, limits=QUICK | {"wait_seconds": 5}, expect={"unavailable_nodes": 1})
    assert lab.result()["verdict"] == "inconclusive"
    assert (
        "for Slurm's reason Resources" in lab.checks("inconclusive")["test_plain_job_runs[batch]"]
    )
    assert "A job ran on 0 of 3" in lab.result()["site"]["headline"]

    site.root("lab-daemon stop slurmdbd", host="db")
    site.accept(*only("accounting_answers or exit_codes"), targets=[BATCH])
    assert "accounting does not answer" in lab.checks("failed")["test_accounting_answers"]
    assert "needs accounting" in str(lab.checks("inconclusive"))
    site.root("lab-daemon start slurmdbd", host="db")

    epilog = "/lab/hooks/epilog_slurmd-2001"
    site.root(f"mkdir -p {epilog} && echo 9 >{epilog}/failures")
    for check, target in (("plain_job", BATCH), ("every_node", BATCH | {"sweep": True})):
        site.accept(*only(check), targets=[target])
        assert '"Epilog error"' in str(lab.checks("failed"))
        assert "leaves it out" in lab.checks("skipped")["test_nodes_are_in_service"]
        site.root("scontrol update NodeName=n[1-2] State=RESUME; true")
    site.root(f"rm -r {epilog}")

    orders = "/lab/hooks/prolog_slurmd-2001"
    site.root(f"mkdir -p {orders} && echo 9 >{orders}/failures")
    site.accept(*only("plain_job or step_spans"), targets=[BATCH])
    assert '"Prolog error"' in lab.checks("failed")["test_plain_job_runs[batch]"]
    assert "no further job went to batch" in str(lab.checks("inconclusive"))
    assert site.root("sinfo -hR -o %E").count("Prolog error") == 1
    site.accept(*only("every_node"), targets=[BATCH | {"sweep": True}])
    assert (
        "launch_failed_requeued_held" in lab.checks("failed")["test_every_node_runs_a_job[batch]"]
    )


@pytest.mark.slow
def test_a_dangerous_setting_and_a_dead_controller_fail(lab):
    site = StandIn(lab, slurm_conf={"SlurmdTimeout": 0})
    site.accept()
    assert "a dead node is never noticed" in lab.checks("failed")["test_no_setting_is_dangerous"]
    assert site.accept(expect={"slurm_conf": {"SlurmdTimeout": 0}}).returncode == 0

    site.root("lab-daemon stop slurmctld")
    run(*site.argv())
    assert list(lab.checks("failed")) == ["test_controllers_answer"]


def descendants(process, name):
    return [it for it in psutil.Process(process.pid).children(recursive=True) if it.name() == name]


def test_an_interrupted_run_leaves_no_job_and_spares_a_reused_id(site, lab):
    stuck = {"targets": [BATCH | {"options": {"exclusive": True}}]}

    def start():
        process = site.start(**stuck)
        site.wait_until(lambda: site.jobs("slurmlab"), "the run's job")
        return process

    process = start()
    os.killpg(process.pid, signal.SIGINT)
    process.wait()
    wait_until(lambda: not site.run_folders(), "the run to clean up")
    assert site.jobs("slurmlab") == []
    assert lab.result()["verdict"] == "inconclusive"
    site.require_no_harm()

    process = start()
    descendants(process, "ssh")[0].kill()
    assert process.wait() != 0
    assert "lost the connection" in lab.checks("inconclusive")["test_plain_job_runs[batch]"]
    assert site.logins().count("Accepted publickey") == 2
    ((_, left_behind, *_),) = site.jobs("slurmlab")

    process = site.start(**stuck)
    site.wait_until(
        lambda: [it for it in site.jobs("slurmlab") if it[1] != left_behind], "the next run"
    )
    assert len(site.jobs("slurmlab")) == len(site.run_folders()) == 1
    for victim in [psutil.Process(process.pid), *psutil.Process(process.pid).children(True)][::-1]:
        if victim.is_running() and victim.name() != "docker":
            victim.kill()
    process.wait()
    # As if one of its recorded ids had gone to an unrelated job of the same user.
    unrelated = next(it[1] for it in site.jobs("bystander-alice"))
    (folder,) = site.run_folders()
    site.root(
        f"mkdir {folder}/job-0 && echo {unrelated} >{folder}/job-0/id && chown -R alice {folder}"
    )

    assert site.accept(*only("plain_job"), targets=[BATCH]).returncode == 0
    assert site.run_folders() == []


@pytest.mark.slow
@pytest.mark.parametrize("version", VERSIONS)
def test_ways_in(lab, version):
    """csh and modules, an open master, a jump host, the node itself, and logins that fail."""
    packages = lab.folder / "packages"
    packages.mkdir()
    (packages / "client.yml").write_text("{name: x, run: x, apt: [tcsh, environment-modules]}")
    site = StandIn(lab, slurm=version, client=packages)
    plain_job = {"targets": [BATCH]}
    alias = f"{lab.name}-login"

    socket = f"/tmp/{lab.name}.ssh"
    ssh = ["ssh", "-F", site.ssh_config, "-S", socket]
    run("sh", "-c", '"$@" >/dev/null 2>&1', "sh", *ssh, "-MNf", alias, check=True)
    try:
        assert site.accept(ansible_ssh_extra_args=f"-S {socket}").returncode == 0
        assert site.logins().count("Accepted publickey") == 1
    finally:
        run(*ssh, "-O", "exit", alias)

    site.root("/usr/sbin/sshd -f /etc/lab-ssh/sshd_config", host="login")
    config = lab.folder / "ssh_config"
    text = Path(site.ssh_config).read_text()
    inner = text.replace(f"Host {alias}", "Host inner").partition("  ProxyCommand")[0]
    config.write_text(f"{text}{inner}  HostName login\n  ProxyJump {alias}\n")
    assert site.accept(ansible_host="inner", ansible_ssh_common_args=f"-F {config}").returncode == 0

    # The jump host takes no key of ours, and would take a password.
    site.root(
        "sed 's/^AuthenticationMethods.*/AuthenticationMethods password/' /etc/lab-ssh/sshd_config"
        " >/etc/lab-ssh/asking && /usr/sbin/sshd -p 23 -f /etc/lab-ssh/asking -E /lab/asking.log",
        host="login",
    )
    asking = f"Host asking\n  HostName login\n  Port 23\n  ProxyJump {alias}\n"
    lax = "Host *\n  StrictHostKeyChecking no\n  UserKnownHostsFile /dev/null\n  User alice\n"
    for hop in (
        "ProxyJump asking",
        f"ProxyCommand {shutil.which('ssh')} -F {config} -W %h:%p asking",
    ):
        config.write_text(f"{text}{asking}Host far\n  HostName login\n  {hop}\n{lax}")
        site.accept(ansible_host="far", ansible_ssh_common_args=f"-F {config}")
        assert "did not try again" in lab.checks("inconclusive")["test_controllers_answer"]
    log = site.root("cat /lab/asking.log")
    assert (log.count("by authenticating user alice"), log.count("Failed")) == (2, 0), log

    site.accept(ansible_user="nobody-here")
    assert "did not try again" in lab.checks("inconclusive")["test_controllers_answer"]
    assert site.logins().count("Invalid user nobody-here") == 1
    site.accept(ansible_ssh_extra_args="-o UserKnownHostsFile=/dev/null")
    assert "Host key verification failed" in lab.checks("inconclusive")["test_controllers_answer"]

    commands = run(BIN / "slurmlab", "commands", "--name", lab.name, check=True).text
    here = site.accept(ansible_connection="local", env={"PATH": f"{commands}:{os.environ['PATH']}"})
    assert here.returncode == 0, here.stdout

    site.root(
        "sed -i 's/^PermitRootLogin.*/PermitRootLogin yes/' /etc/lab-ssh/sshd_config", "login"
    )
    unused = site.next_job_id()
    site.accept(ansible_user="root", **plain_job)
    assert "no job is submitted as root" in lab.checks("inconclusive")["test_plain_job_runs[batch]"]
    assert site.next_job_id() == unused

    site.root(
        """mkdir -p /opt/slurm /opt/modules && cd /usr/bin
        mv sacct* sbatch* scancel* scontrol* sdiag* sinfo* squeue* /opt/slurm
        printf '#%%Module\\nprepend-path PATH /opt/slurm\\n' >/opt/modules/slurm
        printf 'echo noise\\nsetenv SBATCH_PARTITION high\\nmodule use /opt/modules\\n' >/users/alice/.login
        sed -i '/^alice/s,/bin/bash,/bin/tcsh,' /etc/passwd""",  # noqa: E501
        host="login",
    )
    assert "put that into site_setup" in site.accept().text
    done = site.accept(*only("plain_job"), setup="module load slurm", **plain_job)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    "playbook", ["lab", "up", "down", "scenario", "matrix", "client", "doctor"]
)
def test_other_playbooks_refuse_a_sites_inventory(lab, playbook):
    done = run(*lab.argv(playbook, {}), "-i", "inventory/example-site.yml")

    assert done.returncode
    assert "only playbooks/accept.yml takes a site's inventory" in done.text
    assert lab.leftovers() == []
    assert not lab.reports.exists()
