"""A lab in the part of a production cluster: reached over SSH, and full of other people's jobs."""

import json
import subprocess
from pathlib import Path

import pytest
from driver import BIN, run, wait_until

from slurmlab.core.paths import ROOT

BATCH = {"name": "batch", "partition": "main", "time": "00:05:00"}
QUICK = {"commands_per_minute": 1200, "wait_seconds": 120}
NEWEST_AND_OLD = ["26.05", pytest.param("22.05", marks=pytest.mark.slow)]
HIGH = {"name": "high", "partition": "high"}
CONTEST = {
    "targets": [{"name": "low", "partition": "low"}, HIGH],
    "preemption": {"reservation": "upkeep", "victim": "low", "preemptor": "high"},
}
AS_AT_A_SITE = r"""
echo 'Authorised users only' >/etc/banner && echo 'Banner /etc/banner' >>/etc/lab-ssh/sshd_config
cat >/users/alice/.bash_profile <<'PROFILE'
echo 'Welcome! JobId=1 0|COMPLETED'; echo 'quota: 90% used' >&2; printf 'no line break'
export SQUEUE_FORMAT=%T SQUEUE_STATES=PD SACCT_FORMAT=user SLURM_TIME_FORMAT=relative
export SBATCH_PARTITION=high SBATCH_EXCLUSIVE=1 SBATCH_ARRAY_INX=0-9 SCANCEL_INTERACTIVE=true
export MY_TOKEN=hunter2
PROFILE
"""
# By stage: who submits each job, and its options. The stage-qos's fill all nodes outside upkeep.
BYSTANDERS = {
    "stage": ("bob -p low -w n1", "bob -p low -w n2", "bob -H", "alice -w n1", "alice -H"),
    "stage-qos": ("bob -q scavenger -w n1 -c 4", "bob -q scavenger -w n2 -c 3", "alice -H"),
    "stage-cloud": ("bob -w c01", "alice -H"),
}
# A second cluster on the same database. Its controller is on login, and its nodes on n1 and n2.
SIBLING = r"""
mkdir -p /lab/other/state && chown slurm /lab/other/state && cd /lab/other
cp /etc/slurm/cgroup.conf .
own='Slurm(ctl)?d(Host|LogFile|PidFile|SpoolDir)|StateSave|ClusterName|NodeName|PartitionName'
grep -vE "^($own|JobSubmit|JobComp|Prolog|Epilog|Preempt)" /etc/slurm/slurm.conf >slurm.conf
cat >>slurm.conf <<CONF
ClusterName=other
SlurmctldHost=login
SlurmctldPort=6827
SlurmdPort=6828
StateSaveLocation=/lab/other/state
SlurmctldPidFile=/lab/other/state/pid
SlurmctldLogFile=/lab/other/state/log
SlurmdPidFile=/lab/other/%n.pid
SlurmdLogFile=/lab/other/%n.log
SlurmdSpoolDir=/lab/other/spool-%n
MinJobAge=2
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
NodeName=o1 NodeHostname=n1 CPUs=4
NodeName=o2 NodeHostname=n2 CPUs=4
PartitionName=main Nodes=ALL Default=YES PriorityTier=2
PartitionName=low Nodes=ALL
CONF
SLURM_CONF=$PWD/slurm.conf runuser -u slurm -- slurmctld
"""


class StandIn:
    def __init__(self, lab, stage="stage", is_empty=False, **variables):
        self.lab = lab
        lab.play("up", scenario=Path(__file__).with_name(stage), **variables)
        self.ssh_config = run(BIN / "slurmlab", "ssh-config", "--name", lab.name, check=True).text
        self.root(AS_AT_A_SITE, host="login")
        self._bystanders = []
        self.add_bystanders(*() if is_empty else BYSTANDERS[stage])

    def submit(self, name, *jobs):
        """Each job is a user and options. It returns once all that are not held run."""
        before = len([it for it in self.jobs(name) if it[2] == "RUNNING"])
        sbatch = f"sbatch -Q -D /tmp -o /dev/null -J {name}-$u --wrap 'sleep infinity'"
        self.root(
            "".join(f"set -e -- {it}; u=$1; shift; runuser -u $u -- {sbatch} $@\n" for it in jobs)
        )
        wanted = before + len([it for it in jobs if not it.endswith("-H")])
        wait_until(lambda: [it[2] for it in self.jobs(name)].count("RUNNING") == wanted, "the jobs")

    def add_bystanders(self, *jobs):
        self.submit("bystander", *jobs)
        self._bystanders = self.jobs("bystander")

    def add_sibling(self):
        self.root(SIBLING, host="login")
        for number in "12":
            self.root(f"SLURM_CONF=/lab/other/slurm.conf slurmd -N o{number}", host=f"n{number}")
        wait_until(lambda: "o[1-2] idle" in self.root("sinfo -M other -ho '%N %t'; true"), "other")

    def federate(self):
        self.root("sacctmgr -i add federation both clusters=lab,other")
        for cluster in ("lab", "other"):
            shown = f"scontrol -M {cluster} show federation"
            wait_until(lambda shown=shown: "Synced:Yes" in self.root(shown), "the federation")

    def reserve(self, name, options):
        self.root(f"scontrol create reservation Reservation={name} Start=now Duration=60 {options}")

    def accounted(self, fields, options=""):
        """The rows of the runs' own jobs, every attempt included."""
        wait_until(lambda: "DBD Agent queue size: 0" in self.root("sdiag"), "accounting")
        rows = self.root(f"sacct -aDXnP -S now-1day {options} -o jobname,{fields}").splitlines()
        return [it.split("|")[1:] for it in rows if it.startswith("slurmlab-run")]

    def ran(self, fields, options=""):
        rows = self.accounted(f"nodelist,{fields}", options)
        return {tuple(row[1:]) for row in rows if row[0] != "None assigned"}

    def root(self, script, host="ctl"):
        # These tests ask often, and `slurmlab shell` takes five times as long to start.
        return run(
            "docker", "exec", f"{self.lab.name}-{host}", "sh", "-c", script, check=True
        ).stdout

    def jobs(self, name_starts):
        rows = self.root("squeue -ah --local -O name:40,jobid,state,restartcnt").splitlines()
        return sorted(row.split() for row in rows if row.startswith(name_starts))

    def next_job_id(self):
        return self.root("scontrol show config | grep NEXT_JOB_ID")

    def logins(self):
        return self.root("cat /var/log/slurm/sshd-login.log 2>/dev/null; true")

    def argv(self, *options, playbook="playbooks/accept.yml", **variables):
        variables = {
            key if key.startswith("ansible") else f"site_{key}": it for key, it in variables.items()
        }
        defaults = {"ansible_ssh_common_args": f"-F {self.ssh_config}", "site_limits": QUICK}
        group = {"hosts": {f"{self.lab.name}-login": None}, "vars": defaults | variables}
        inventory = self.lab.folder / "site.yml"
        inventory.write_text(json.dumps({"login": group}))
        reports = ("-e", f"lab_report_dir={self.lab.reports}")
        return [BIN / "ansible-playbook", playbook, "-i", inventory, *reports, *options]

    def accept(self, *options, env=None, **variables):
        done = run(*self.argv(*options, **variables), env=env)
        self.require_no_harm()
        assert self.jobs("slurmlab") == [] or all(
            it[2] == "COMPLETING" for it in self.jobs("slurmlab")
        )
        return done

    def start(self, *options, **variables):
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        argv = self.argv(*options, **variables)
        self._run = subprocess.Popen(argv, cwd=ROOT, start_new_session=True, **quiet)
        return self._run

    def wait_until(self, condition, what):
        """For what the run that was started should bring about."""
        wait_until(lambda: self._run.poll() is not None or condition(), what)
        assert self._run.poll() is None, f"the run ended before {what}: {self.lab.result()}"

    def require_no_harm(self):
        assert self.jobs("bystander") == self._bystanders
        for file in self.lab.reports.glob("*.*"):
            assert not any(it in file.read_text() for it in ("bystander", "hunter2", "MY_TOKEN"))

    def run_folders(self):
        return self.root("ls -d /users/alice/slurmlab-run-* 2>/dev/null; true").split()


def only(expression):
    return "-e", json.dumps({"lab_pytest_args": ["-k", expression]})
