"""A lab in the part of a production cluster: reached over SSH, and full of other people's jobs."""

import json
import subprocess
from pathlib import Path

from driver import BIN, run

from slurmlab.paths import ROOT

BATCH = {"name": "batch", "partition": "main", "time": "00:05:00"}
QUICK = {"commands_per_minute": 1200, "wait_seconds": 120}
AS_AT_A_SITE = r"""
echo 'Authorised users only' >/etc/banner && echo 'Banner /etc/banner' >>/etc/lab-ssh/sshd_config
cat >/users/alice/.bash_profile <<'PROFILE'
echo 'Welcome! JobId=1 0|COMPLETED'; echo 'quota: 90% used' >&2; printf 'no line break'
export SQUEUE_FORMAT=%T SQUEUE_STATES=PD SACCT_FORMAT=user SLURM_TIME_FORMAT=relative
export SBATCH_PARTITION=high SBATCH_EXCLUSIVE=1 SBATCH_ARRAY_INX=0-9 SCANCEL_INTERACTIVE=true
export MY_TOKEN=hunter2
PROFILE
"""
BYSTANDERS = """
cd /tmp; submit() { u=$1; shift; runuser -u $u -- sbatch -Q -J bystander-$u -o /dev/null "$@" --wrap 'sleep infinity'; }
submit bob -p low -w n1; submit bob -p low -w n2; submit bob --hold; submit alice -w n1; submit alice --hold
until [ "$(squeue -h -t R | wc -l)" = 3 ]; do sleep 0.1; done
"""  # noqa: E501


class StandIn:
    def __init__(self, lab, **variables):
        self.lab = lab
        lab.play("up", scenario=Path(__file__).with_name("stage"), **variables)
        self.ssh_config = run(BIN / "slurmlab", "ssh-config", "--name", lab.name, check=True).text
        self.root(AS_AT_A_SITE, host="login")
        self.root(BYSTANDERS)
        self._bystanders = self.jobs("bystander")
        assert len(self._bystanders) == 5

    def root(self, script, host="ctl"):
        return self.lab.shell(script, host=host, user="root").stdout

    def jobs(self, name_starts):
        rows = self.root("squeue -ah -O name:40,jobid,state,restartcnt").splitlines()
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

    def start(self, **variables):
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        return subprocess.Popen(self.argv(**variables), cwd=ROOT, start_new_session=True, **quiet)

    def require_no_harm(self):
        assert self.jobs("bystander") == self._bystanders
        for file in self.lab.reports.glob("*.*"):
            assert not any(it in file.read_text() for it in ("bystander", "hunter2", "MY_TOKEN"))

    def run_folders(self):
        return self.root("ls -d /users/alice/slurmlab-run-* 2>/dev/null; true").split()


def only(expression):
    return "-e", json.dumps({"lab_pytest_args": ["-k", expression]})
