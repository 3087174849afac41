"""Starts a lab's daemons on the files and the state that it has."""

from slurmlab.core.clock import Deadline
from slurmlab.core.errors import LabError
from slurmlab.core.shell import Shell
from slurmlab.lab import daemons
from slurmlab.lab.cluster import Lab, Manifest
from slurmlab.scenarios.hosts import CONTROLLER, DATABASE, LOGIN
from slurmlab.slurm.records import NodeRecord

# mpi/pmi2 fills in the %h of SlurmdSpoolDir with the node's name, and slurmd with the host's.
START_NODE = r"""
set -e
host=$(uname -n)
mkdir -p "/var/lib/slurm/slurmd-$host"
name=$(sed -nE "s/^NodeName=(\S+) .*NodeHostname=$host( .*)?$/\1/p" /etc/slurm/slurm.conf)
[ "${name:-$host}" = "$host" ] || ln -sfn "slurmd-$host" "/var/lib/slurm/slurmd-$name"
lab-users
lab-daemon start slurmd
"""
# A container's /run is empty after a restart.
HAS_RUN_SLURM = "test -e /run/lab-slurmd || pgrep --exact slurmstepd"
STARTED_JOBS = (
    "SLURM_TIME_FORMAT=%s squeue --all --noheader --states=RUNNING,SUSPENDED,CONFIGURING "
    "--format='%i %S' --nodelist="
)
# How slurmctld explains a node that it took out of service because the lab had stopped.
REASONS_OF_A_STOP = "Not responding|Node unexpectedly rebooted"


def resume(lab: Lab, manifest: Manifest) -> list[str]:
    """Start whatever has stopped. Return the jobs that went down with their nodes."""

    def prepare(shell: Shell) -> bool:
        daemons.await_boot(lab, shell)
        shell.must("lab-daemon start munged")
        daemons.await_answer(shell, "munged", "munge --no-input")
        return shell.run_short(HAS_RUN_SLURM).ok

    lab.on_each([CONTROLLER, DATABASE, LOGIN], prepare)
    has_run = lab.on_each(manifest.nodes, prepare)
    restarted = [host for host, it in zip(manifest.nodes, has_run, strict=True) if not it]
    lost = start_again(lab, manifest, restarted)
    lab.shell(CONTROLLER).must(
        "sinfo --all --Node --noheader --states=DOWN --format='%N %E' | sort -u | "
        f"sed -nE 's/ ({REASONS_OF_A_STOP}).*//p' | "
        "xargs -r -I{} scontrol update NodeName={} State=RESUME"
    )
    return lost


def start_again(lab: Lab, manifest: Manifest, emptied: list[str]) -> list[str]:
    """Return the jobs that had run on the `emptied` hosts, which it requeues or cancels.

    A controller that has just started would go on showing those as RUNNING for half an hour.
    """
    ctl = lab.shell(CONTROLLER)
    began = int(ctl.must("date +%s"))
    start_accounting(lab, manifest.database)
    start_controller(lab, daemons.AFTER_A_KILL)
    prepare_login(lab)
    start_nodes(lab, manifest.nodes)
    records = await_nodes(lab, manifest.nodes)
    names = ",".join(it.name for it in records if it.fields["NodeHostName"] in emptied)
    jobs = map(str.split, ctl.must(STARTED_JOBS + names).splitlines() if names else ())
    lost = [job for job, started in jobs if int(started) < began]
    for job in lost:
        ctl.must(f"scontrol requeue {job} || scancel {job}")
    return lost


def start_accounting(lab: Lab, database: str) -> None:
    db = lab.shell(DATABASE)
    daemons.start_database(db)
    is_set_up = f"grep -qsx StorageLoc={database} /etc/slurmdbd/slurmdbd.conf"
    db.must(f"lab-users && {{ {is_set_up} || lab-database use {database}; }}")
    daemons.start(db, "slurmdbd")


def start_controller(lab: Lab, *options: str) -> None:
    lab.shell(CONTROLLER).must("lab-users")
    daemons.start(lab.shell(CONTROLLER), "slurmctld", *options)


def prepare_login(lab: Lab) -> None:
    lab.shell(LOGIN).must("lab-users")


def start_nodes(lab: Lab, nodes: list[str]) -> None:
    def start(node: Shell) -> None:
        daemons.await_ready(lab, node)
        node.must(START_NODE)

    lab.on_each(nodes, start)


def await_nodes(lab: Lab, hosts: list[str]) -> list[NodeRecord]:
    """Wait until the controller has heard from the slurmd on each of these."""
    ctl = lab.shell(CONTROLLER)
    deadline = Deadline(daemons.START_SECONDS, pace=lambda elapsed: min(0.01 + elapsed / 4, 0.2))
    deadline.missed = "the nodes did not all register"
    for _ in deadline:
        records = NodeRecord.parse_all(ctl.run_short("scontrol --all show node").stdout)
        ours = [it.fields for it in records if it.fields["NodeHostName"] in hosts]
        silent = [it["NodeHostName"] for it in ours if it["SlurmdStartTime"] == "None"]
        if records and not silent:
            return records
        # As a rule they register sooner than their daemons could be asked after.
        for dead in daemons.dead_services(lab, silent[:8]) if deadline.elapsed > 0.5 else ():
            raise daemons.SlurmDied(dead.description)
    raise LabError(
        f"Not every node of the lab {lab.name} registered. The controller's log ends:\n"
        + daemons.log_tail(ctl, "slurmctld")
    )
