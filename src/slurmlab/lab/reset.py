"""Resets a lab to the staged configuration, with empty state. roles/scenario orders the steps.

The old configuration, controller state and database are set aside until the new one has run
a job. Running jobs are ended only once the new controller is up, so most mistakes cost none.
"""

import contextlib
import re
from collections.abc import Iterator

from slurmlab.core.errors import InputError
from slurmlab.core.shell import Shell
from slurmlab.lab import daemons, fingerprint, jumps, logs, restart
from slurmlab.lab.applied import mark_dirty
from slurmlab.lab.cluster import STAGED, Lab, Manifest
from slurmlab.lab.first_job import run_first_job
from slurmlab.lab.roles import unpack
from slurmlab.lab.staging import digest, refusal
from slurmlab.scenarios.declared import (
    NOTHING,
    accounting_commands,
    names_of_qos,
    reservation_commands,
)
from slurmlab.scenarios.hosts import CONTROLLER, DATABASE
from slurmlab.scenarios.spec import ClusterSpec

PREVIOUS = "/var/lib/slurm/previous"
BEFORE_APPLY = "/var/lib/slurm/before-apply"
NODES_WIPED = f"{PREVIOUS}/nodes-wiped"
MAKE_HOMES = """
while IFS=: read -r user _ uid _; do
  install -d -m 750 "/users/$user" && chown -R "$uid:$uid" "/users/$user"
done </etc/slurm/lab-passwd
"""
SET_ASIDE = f"""
set -e
rm -rf {PREVIOUS} {BEFORE_APPLY} && mkdir -p {PREVIOUS}/config /var/lib/slurm/slurmctld
find /etc/slurm -mindepth 1 -maxdepth 1 -exec mv -t {PREVIOUS}/config {{}} +
mv /var/lib/slurm/slurmctld {PREVIOUS}/
install -d -o slurm -g slurm -m 700 /var/lib/slurm/slurmctld
cp -a {STAGED}/. /etc/slurm/
mkdir -p {jumps.STATE} && cp -a {jumps.STATE} {PREVIOUS}/clock
find {daemons.LOG_DIR} -type f ! -name 'munged-*' ! -name 'mariadbd-*' -delete
find /lab -mindepth 1 -delete
{MAKE_HOMES}"""
PUT_BACK = f"""
set -e
[ -d {PREVIOUS}/slurmctld ] || exit 0
find /etc/slurm -mindepth 1 -delete
cp -a {PREVIOUS}/config/. /etc/slurm/
rm -rf /var/lib/slurm/slurmctld && mv {PREVIOUS}/slurmctld /var/lib/slurm/
if [ -e {PREVIOUS}/clock/offset ]; then
  dd if={PREVIOUS}/clock/offset of={jumps.STATE}/offset conv=notrunc status=none
  cp {PREVIOUS}/clock/preload {jumps.STATE}/
fi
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


def go_live(lab: Lab, spec: ClusterSpec) -> None:
    """Stop Slurm, set its files and its state aside, and put the staged files in their place."""
    mark_dirty(lab)
    _stop_slurm(lab)
    if spec.roles:
        # A node may have been added since the files were staged.
        unpack.onto_hosts(lab, spec.roles)
    lab.shell(CONTROLLER).must(SET_ASIDE + jumps.RESET + jumps.TURN[spec.clock])
    unpack.into_folder(lab, spec.roles, "shared", "/")


def start_accounting(lab: Lab, spec: ClusterSpec, database: str) -> None:
    with blaming_the_scenario(spec):
        restart.start_accounting(lab, database)
        _declare_accounts(lab, spec)


def start_controller(lab: Lab, spec: ClusterSpec) -> None:
    with blaming_the_scenario(spec):
        restart.start_controller(lab)
    refuse_ignored_settings(spec, lab.shell(CONTROLLER).must(["cat", logs.PATH]))


def start_nodes(lab: Lab, spec: ClusterSpec) -> None:
    """End what still runs on the nodes, and start them afresh."""
    lab.shell(CONTROLLER).must(["touch", NODES_WIPED])
    lab.on_each(_used_nodes(lab), lambda node: node.must(WIPE_NODE))
    with blaming_the_scenario(spec):
        restart.start_nodes(lab, spec.nodes)
        restart.await_nodes(lab, spec.nodes)
    for command in reservation_commands({}, spec.reservations, spec.source):
        declare(lab, spec, ["scontrol", *command])


def confirm(lab: Lab, spec: ClusterSpec, database: str) -> None:
    """Run a first job. Only then is what was set aside given up."""
    restart.prepare_login(lab)
    run_first_job(lab, spec)
    lab.write_spec(spec)
    _commit(lab, manifest_of(lab, spec, database, fingerprint.take(lab)))


def manifest_of(lab: Lab, spec: ClusterSpec, database: str, parts: dict[str, str]) -> Manifest:
    return Manifest(
        scenario=spec.scenario,
        digest=digest(spec),
        lab_nodes=spec.lab_nodes,
        nodes=spec.nodes,
        overlay=spec.overlay,
        database=database,
        parts=parts,
        clock=spec.clock if jumps.has_library(lab) else "movable",
        roles=spec.roles,
    )


@contextlib.contextmanager
def blaming_the_scenario(spec: ClusterSpec) -> Iterator[None]:
    try:
        yield
    except daemons.SlurmDied as error:
        raise refusal(spec, str(error)) from None


def _commit(lab: Lab, manifest: Manifest) -> None:
    lab.write_manifest(manifest)
    lab.shell(CONTROLLER).must(["rm", "-rf", PREVIOUS])
    lab.shell(DATABASE).must(["lab-database", "keep", manifest.database])


def roll_back(lab: Lab, previous: Manifest) -> list[str]:
    """Return the running jobs that the switch had already ended."""
    _stop_slurm(lab)
    ctl = lab.shell(CONTROLLER)
    emptied = previous.nodes if ctl.run_short(["test", "-e", NODES_WIPED]).ok else []
    ctl.must(PUT_BACK)
    unpack.onto_hosts(lab, previous.roles)
    unpack.into_folder(lab, previous.roles, "shared", "/")
    lost = restart.start_again(lab, previous, emptied)
    _commit(lab, previous)
    return lost


def was_interrupted(lab: Lab, manifest: Manifest) -> bool:
    """Tell whether the files and the state may be those of two different scenarios."""
    return not manifest.digest and lab.shell(CONTROLLER).run_short(["test", "-e", PREVIOUS]).ok


def _stop_slurm(lab: Lab) -> None:
    def stop(shell: Shell) -> None:
        # Only the controller has state to save, in case it is put back.
        verb, daemon = {CONTROLLER: ("stop", "slurmctld"), DATABASE: ("kill", "slurmdbd")}.get(
            shell.host, ("kill", "slurmd")
        )
        daemons.await_boot(lab, shell)
        shell.must(f"lab-daemon start munged && lab-daemon {verb} {daemon}")

    # The controller needs slurmdbd for its last records, and nothing of the nodes.
    lab.on_each([CONTROLLER, *_used_nodes(lab)], stop)
    stop(lab.shell(DATABASE))


def _used_nodes(lab: Lab) -> list[str]:
    """Return the nodes that have a spool.

    The others have nothing to stop or wipe, and reaching each costs a `docker exec`.
    """
    state = lab.shell(CONTROLLER).must("ls /var/lib/slurm").split()
    return [it for it in lab.nodes if f"slurmd-{it}" in state]


def _declare_accounts(lab: Lab, spec: ClusterSpec) -> None:
    names = names_of_qos(spec.accounting)
    first = accounting_commands(NOTHING, names, spec.source)
    rest = accounting_commands(names, spec.accounting, spec.source)
    if not first and not rest:
        return
    lab.shell(CONTROLLER).must("lab-users")
    for command in [["add", "cluster", spec.conf.settings.get("ClusterName", "")], *first]:
        declare(lab, spec, ["sacctmgr", "--immediate", *command])
    if "AccountingStorageTRES" in spec.conf.settings:
        # A limit may name such a TRES only once a controller has told the database of it.
        restart.start_controller(lab)
        lab.shell(CONTROLLER).must("lab-daemon stop slurmctld")
    for command in rest:
        declare(lab, spec, ["sacctmgr", "--immediate", *command])


def declare(lab: Lab, spec: ClusterSpec, command: list[str]) -> None:
    done = lab.shell(CONTROLLER).run_short(command)
    if not done.ok:
        raise InputError(f"{spec.source}: Slurm refuses {done.command}:\n{done.output}")


def refuse_ignored_settings(spec: ClusterSpec, log: str) -> None:
    complaints = [line for line in log.splitlines() if IGNORED_SETTING.search(line)]
    if complaints:
        raise refusal(spec, "\n".join(complaints))
