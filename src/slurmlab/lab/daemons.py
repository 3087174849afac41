"""Watches a lab's daemons: whether they run, and if not, why."""

import re
import signal
from collections.abc import Iterable
from dataclasses import dataclass

from slurmlab.core.clock import Deadline
from slurmlab.core.errors import LabError, SideEffect
from slurmlab.core.shell import ConnectionLost, Shell
from slurmlab.images.engine import engine
from slurmlab.lab.cluster import Lab
from slurmlab.scenarios.hosts import DATABASE, with_nodes

LOG_DIR = "/var/log/slurm"
# How a daemon ends when somebody stops or kills it. Any other end is its own doing.
ENDED_FROM_OUTSIDE = {0, 128 + signal.SIGTERM, 128 + signal.SIGKILL}
START_SECONDS = 120
NO_NAMESPACES = "fatal: clone: Operation not permitted"
NO_LOGIN_ENVIRONMENT = (
    "This Slurm loads a login environment in a namespace, which a container without privileges "
    "can't make. Use --export=ALL or NIL, and no --get-user-env"
)
# The only other listener in a container.
DOCKER_RESOLVER = "127.0.0.11"
# From MariaDB 11.4, clients refuse a server that offers no TLS, as an older image's does. The
# library heeds the variable, and the command heeds the file. They talk through a Unix socket.
NO_TLS_VARIABLE = "MARIADB_TLS_DISABLE_PEER_VERIFICATION=1"
WRITE_NO_TLS_FILE = "printf '[client]\\nskip-ssl\\n' >/root/.my.cnf"
# A controller that was killed before it first saved its state would not start again without this.
# It discards any state that it can't read, so an upgrade never uses it.
AFTER_A_KILL = "-i"


@dataclass(frozen=True)
class DeadService:
    description: str
    # A Slurm daemon that went down by itself says something about Slurm. The rest does not.
    slurm_crashed: bool = False


class SlurmDied(LabError):
    """One of Slurm's daemons did not get through its start."""


def log_tail(shell: Shell, daemon: str, lines: int = 12) -> str:
    """Return the end of a daemon's log.

    What a daemon says before it has opened its log is only on its standard error.
    """
    stem = f"{LOG_DIR}/{daemon}-{shell.host}"
    logged = shell.run(f"tail -n {lines} {stem}.log").stdout
    printed = shell.run(f"tail -n {lines} {stem}.stderr").stdout.splitlines()
    only_printed = [line for line in printed if line.partition(": ")[2].strip() not in logged]
    return "\n".join(f"  {line}" for line in [*logged.splitlines(), *only_printed])


def dead_on(shell: Shell, daemons: Iterable[str]) -> list[DeadService]:
    found = []
    for line in shell.must(["lab-daemon", "status", *daemons]).splitlines():
        daemon, state, *status = line.split()
        if state not in ("running", "starting"):
            what = f"exited with status {status[0]}" if status else "is not running"
            by_itself = bool(status) and int(status[0]) not in ENDED_FROM_OUTSIDE
            crashed = by_itself and daemon.startswith("slurm")
            log = log_tail(shell, daemon)
            if NO_NAMESPACES in log:
                what, crashed = f"{what}. {NO_LOGIN_ENVIRONMENT}", False
            found.append(
                DeadService(f"{daemon} on {shell.host} {what}. Its log ends:\n{log}", crashed)
            )
    return found


def dead_services(
    lab: Lab, nodes: Iterable[str], expected_down: Iterable[str] = ()
) -> list[DeadService]:
    """Return whatever should run and does not. `expected_down` names hosts and daemons."""
    expected_down = set(expected_down)
    hosts = {it.name: it for it in with_nodes(nodes) if it.name not in expected_down}

    def dead_on_host(shell: Shell) -> list[DeadService]:
        return dead_on(shell, [it for it in hosts[shell.host].daemons if it not in expected_down])

    # The engine is slow to list containers, so it is asked only if a host does not answer.
    try:
        return [dead for on_host in lab.on_each(hosts, dead_on_host) for dead in on_host]
    except LabError as error:
        lab.refresh()
        members = lab.members()
        states = {it: members[it].status if it in members else "gone" for it in hosts}
        stopped = [it for it in hosts if it not in members or not members[it].running]
        if not stopped and not isinstance(error, ConnectionLost):
            raise
        # The engine lists a killed container as running for a moment longer.
        silent = [DeadService(f"a container does not answer: {error}")]
        return [DeadService(f"the container of {it} is {states[it]}") for it in stopped] or silent


def require_alive(found: list[DeadService], when: str = "") -> None:
    """Raise what these deaths mean for a check: a crash fails it, and the rest void it."""
    description = "\n".join(dead.description for dead in found)
    if found and all(dead.slurm_crashed for dead in found):
        raise SideEffect(f"Slurm crashed{when}: {description}")
    if found:
        raise LabError(f"the lab broke{when}: {description}")


def await_answer(shell: Shell, daemon: str, probe: str) -> None:
    """Wait until `probe` succeeds, and stop at once if the daemon dies."""
    missed = f"{daemon} on {shell.host} did not answer"
    # The host repeats the probe itself, which is quicker. It comes back to look for a death.
    tries = f"for _ in 1 2 3 4 5 6 7 8; do {probe} && exit; sleep 0.02; done; false"
    for _ in Deadline(START_SECONDS, pace=lambda _: 0, missed=missed):
        if shell.run_short(tries).ok:
            return
        for dead in dead_on(shell, [daemon]):
            raise (SlurmDied if daemon.startswith("slurm") else LabError)(dead.description)
    raise LabError(f"{missed} within {START_SECONDS} s. Its log ends:\n{log_tail(shell, daemon)}")


def start(shell: Shell, daemon: str, *options: str, port: int | None = None) -> None:
    """Start one of Slurm's daemons, and wait for it. Give its `port` if the host runs several."""
    shell.must(["lab-daemon", "start", daemon, *options])
    # A client that asks too early waits for seconds before it tries again.
    probe = f"ss -Hltn | grep -q :{port}" if port else f"ss -Hltn | grep -qv {DOCKER_RESOLVER}"
    await_answer(shell, daemon, f"{probe} && timeout 6 sinfo" if daemon == "slurmctld" else probe)


def await_agents(ctl: Shell) -> None:
    """Wait until slurmctld has sent all of its requests to nodes, and has their replies."""
    # An agent sends one request, and hands in the replies just before it ends.
    missed = "slurmctld's agents did not end"
    for _ in Deadline(START_SECONDS, missed=missed):
        if len(re.findall(r"(?m)^Agent (?:count|queue size): +0$", ctl.must("sdiag"))) == 2:
            return
    raise LabError(f"{missed} within {START_SECONDS} s")


def start_database(db: Shell) -> None:
    db.must("lab-daemon start mariadbd")
    await_database(db)


def await_database(db: Shell) -> None:
    await_answer(db, "mariadbd", "mariadb -e 'select 1'")


def await_boot(lab: Lab, shell: Shell) -> None:
    try:
        if not shell.run_short("[ -e /run/lab-booted ]").ok:
            shell.must("until [ -e /run/lab-booted ]; do sleep 0.05; done", timeout=START_SECONDS)
    except LabError as error:
        log = engine().api.logs(lab.member(shell.host).id, tail=12).decode(errors="replace")
        raise LabError(f"{shell.host} did not boot: {error}\n{log}") from None


def await_ready(lab: Lab, shell: Shell) -> None:
    """Wait until Slurm's daemons can start on this host."""
    await_boot(lab, shell)
    await_answer(shell, "munged", "munge --no-input")
    if shell.host == DATABASE:
        await_database(shell)
