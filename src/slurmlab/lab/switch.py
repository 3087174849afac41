"""Moves a lab to the staged configuration, or back to the one before.

The old configuration, controller state and database are set aside until the new one has run
a job. Running jobs are ended only once the new controller is up, so most mistakes cost none.
"""

import re
import secrets
from collections.abc import Callable

from slurmlab.errors import InputError
from slurmlab.lab import daemons, fingerprint, restart
from slurmlab.lab.applied import mark_spoilt
from slurmlab.lab.cluster import Lab, Manifest
from slurmlab.lab.first_job import run_first_job
from slurmlab.lab.staging import STAGED, digest, refusal
from slurmlab.scenarios.plan import Plan
from slurmlab.transport import Shell

PREVIOUS = "/var/lib/slurm/previous"
NODES_WIPED = f"{PREVIOUS}/nodes-wiped"
SET_ASIDE = f"""
set -e
rm -rf {PREVIOUS} && mkdir -p {PREVIOUS}/config /var/lib/slurm/slurmctld
find /etc/slurm -mindepth 1 -maxdepth 1 -exec mv -t {PREVIOUS}/config {{}} +
mv /var/lib/slurm/slurmctld {PREVIOUS}/
install -d -o slurm -g slurm -m 700 /var/lib/slurm/slurmctld
cp -a {STAGED}/. /etc/slurm/
find {daemons.LOG_DIR} -type f ! -name 'munged-*' ! -name 'mariadbd-*' -delete
find /lab -mindepth 1 -delete
while IFS=: read -r user _ uid _; do
  install -d -m 750 "/users/$user" && chown -R "$uid:$uid" "/users/$user"
done </etc/slurm/lab-passwd
"""
PUT_BACK = f"""
set -e
[ -d {PREVIOUS}/slurmctld ] || exit 0
find /etc/slurm -mindepth 1 -delete
cp -a {PREVIOUS}/config/. /etc/slurm/
rm -rf /var/lib/slurm/slurmctld && mv {PREVIOUS}/slurmctld /var/lib/slurm/
"""
# A node refuses a job id that it has seen end, so its spool goes with the controller's state.
WIPE_NODE = """
pkill -KILL -x slurmstepd; pkill -KILL -f /usr/local/bin/lab-hoo[k]
pkill -KILL -u alice
for uid in $(awk -F: '$3 >= 2000 && $3 < 60000 { print $3 }' /etc/passwd); do pkill -KILL -u "$uid"; done
rm -rf "/var/lib/slurm/slurmd-$(uname -n)"
find /var/lib/slurm -maxdepth 1 -ignore_readdir_race -lname "slurmd-$(uname -n)" -delete || true
"""  # noqa: E501
# Slurm starts in spite of these, without the setting. A check would then judge something else.
IGNORED_SETTING = re.compile(r"error: .*(?:\bInvalid |\b[Ii]gnoring |unrecognized key)")


def activate(lab: Lab, plan: Plan, before_ending_jobs: Callable[[], None]) -> None:
    mark_spoilt(lab)
    database = f"accounting_{secrets.token_hex(4)}"
    _stop_slurm(lab)
    lab.shell("ctl").must(SET_ASIDE)
    try:
        restart.start_accounting(lab, database)
        _declare_accounts(lab, plan)
        daemons.start(lab.shell("ctl"), "slurmctld")
        _refuse_ignored_settings(lab, plan)
        before_ending_jobs()
        lab.shell("ctl").must(["touch", NODES_WIPED])
        lab.on_each(_used_nodes(lab), lambda node: node.must(WIPE_NODE))
        restart.start_nodes(lab, plan.nodes)
        restart.await_nodes(lab, plan.nodes)
    except daemons.SlurmDied as error:
        raise refusal(plan, str(error)) from None
    for name, options in plan.scenario.reservations.items():
        words = [f"{key}={value}" for key, value in options.items()]
        _declare(lab, plan, ["scontrol", "create", f"ReservationName={name}", *words])
    run_first_job(lab, plan)
    applied = Manifest(
        scenario=plan.scenario.name,
        digest=digest(plan),
        lab_nodes=plan.lab_nodes,
        nodes=plan.nodes,
        overlay=plan.overlay,
        database=database,
        parts=fingerprint.take(lab),
    )
    _commit(lab, applied)


def _commit(lab: Lab, manifest: Manifest) -> None:
    lab.write_manifest(manifest)
    lab.shell("ctl").must(["rm", "-rf", PREVIOUS])
    lab.shell("db").must(["lab-database", "keep", manifest.database])


def roll_back(lab: Lab, previous: Manifest) -> list[str]:
    """Returns the running jobs that the switch had already ended."""
    _stop_slurm(lab)
    ctl = lab.shell("ctl")
    emptied = previous.nodes if ctl.run(["test", "-e", NODES_WIPED]).ok else []
    ctl.must(PUT_BACK)
    lost = restart.start_again(lab, previous, emptied)
    _commit(lab, previous)
    return lost


def was_interrupted(lab: Lab, manifest: Manifest) -> bool:
    """Tells whether the files and the state may be those of two different scenarios."""
    return not manifest.digest and lab.shell("ctl").run(["test", "-e", PREVIOUS]).ok


def _stop_slurm(lab: Lab) -> None:
    def stop(shell: Shell) -> None:
        # Only the controller has state to save, in case it is put back.
        verb, daemon = {"ctl": ("stop", "slurmctld"), "db": ("kill", "slurmdbd")}.get(
            shell.host, ("kill", "slurmd")
        )
        daemons.await_boot(lab, shell)
        shell.must(f"lab-daemon start munged && lab-daemon {verb} {daemon}")

    stop(lab.shell("ctl"))
    lab.on_each(["db", *_used_nodes(lab)], stop)


def _used_nodes(lab: Lab) -> list[str]:
    """The others have no spool, so nothing to stop or wipe. Each visit costs a `docker exec`."""
    state = lab.shell("ctl").must("ls /var/lib/slurm").split()
    return [it for it in lab.nodes if f"slurmd-{it}" in state]


def _declare_accounts(lab: Lab, plan: Plan) -> None:
    first, rest = plan.scenario.accounting.first_commands(), plan.scenario.accounting.commands()
    if not first and not rest:
        return
    for command in [["add", "cluster", plan.settings.get("ClusterName", "")], *first]:
        _declare(lab, plan, ["sacctmgr", "--immediate", *command])
    if "AccountingStorageTRES" in plan.settings:
        # A limit may name such a TRES only once a controller has told the database of it.
        daemons.start(lab.shell("ctl"), "slurmctld")
        lab.shell("ctl").must("lab-daemon stop slurmctld")
    for command in rest:
        _declare(lab, plan, ["sacctmgr", "--immediate", *command])


def _declare(lab: Lab, plan: Plan, command: list[str]) -> None:
    done = lab.shell("ctl").run(command)
    if not done.ok:
        raise InputError(f"{plan.scenario.source}: Slurm refuses {done.command}:\n{done.output}")


def _refuse_ignored_settings(lab: Lab, plan: Plan) -> None:
    log = lab.shell("ctl").must(f"cat {daemons.LOG_DIR}/slurmctld-ctl.log")
    complaints = [line for line in log.splitlines() if IGNORED_SETTING.search(line)]
    if complaints:
        raise refusal(plan, "\n".join(complaints))
