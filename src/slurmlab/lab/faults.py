"""Breaks a part of the lab on purpose. Every fault is healed, whatever becomes of the check."""

import contextlib
import subprocess
from collections.abc import Callable

from slurmlab.core.clock import HOST_CLOCK
from slurmlab.core.errors import InputError, LabError, unknown
from slurmlab.images.engine import engine
from slurmlab.jobs.watch import Watch
from slurmlab.lab import containers, daemons, jumps, restart
from slurmlab.lab.cluster import Lab
from slurmlab.scenarios.hosts import CONTROLLER, DATABASE, home_of
from slurmlab.slurm.releases import release_data

HOME_OF = {it: home_of(it) for it in ("slurmctld", "slurmdbd")}
# Docker's resolver forgets a dead container, unlike a real one. slurmctld would look the name up
# again and again while it holds its locks, and answer nobody.
NOBODYS_ADDRESS = "127.0.0.9"
FORGET_ADDRESS = 'others=$(grep -vxF "$1" /etc/hosts) && echo "$others" >/etc/hosts'


class Faults:
    """Breaks parts of a lab. Each method returns a function that heals the fault early."""

    def __init__(
        self, lab: Lab, watch: Watch, undo: contextlib.ExitStack, expected_down: set[str]
    ) -> None:
        self._lab = lab
        self._watch = watch
        self._undo = undo
        self._expected_down = expected_down

    def kill_node(self, node: str) -> Callable[[], None]:
        """Kill a node as if it had lost power. Its daemons and jobs get no warning."""
        host = self._host_of(node)
        container = self._lab.member(host).id
        ctl, entry = self._lab.shell(CONTROLLER), f"{NOBODYS_ADDRESS} {host}"

        def revive() -> None:
            engine().api.start(container)
            ctl.must(["flock", "/etc/hosts", "sh", "-c", FORGET_ADDRESS, "sh", entry])
            self._lab.refresh()
            restart.start_nodes(self._lab, [host])

        heal = self._begin(f"{node} killed", host, revive)
        ctl.must(["flock", "/etc/hosts", "sh", "-c", 'echo "$1" >>/etc/hosts', "sh", entry])
        engine().api.kill(container)
        engine().api.wait(container)
        self._lab.shell(host).close()
        return heal

    def fail_node(self, node: str) -> Callable[[], None]:
        """Kill it and mark it DOWN within seconds, as Slurm would after its SlurmdTimeout."""
        admin = self._lab.shell(CONTROLLER)
        update = ["scontrol", "update", f"NodeName={node}"]
        once = self._undo.enter_context(contextlib.ExitStack())
        # It may have returned to service by itself.
        once.callback(admin.run, [*update, "State=RESUME"])
        once.callback(self.kill_node(node))
        self._await_last_replies()
        admin.must([*update, "State=DOWN", "Reason=Not responding"])
        return once.close

    def _await_last_replies(self) -> None:
        """Wait until slurmctld has booked every reply that a node sent before it died.

        Under ReturnToService, a reply that is booked later makes a DOWN node IDLE again.
        """
        daemons.await_agents(self._lab.shell(CONTROLLER))
        # No command shows the replies that then wait for a timer.
        if jumps.is_movable(self._lab):
            jumps.catch_up(self._lab)
        else:
            HOST_CLOCK.sleep(self._lab.release.pick(release_data()["reply_delay"]))

    def cut_off(self, node: str) -> Callable[[], None]:
        """Take a node off the network. Its daemons and jobs go on, and the shared volumes stay."""
        container = self._lab.member(self._host_of(node)).first.id
        heal = self._begin(f"{node} cut off", "", lambda: containers.reconnect(self._lab))
        engine().api.disconnect_container_from_network(container, self._lab.network)
        return heal

    def stop(self, daemon: str) -> Callable[[], None]:
        """Stop slurmctld or slurmdbd in good order."""
        if daemon not in HOME_OF:
            raise InputError(unknown("daemon", daemon, HOME_OF))
        shell = self._lab.shell(HOME_OF[daemon])

        def start() -> None:
            daemons.start(shell, daemon)
            if daemon == "slurmctld":
                self._watch.is_blind = False

        heal = self._begin(f"{daemon} stopped", daemon, start)
        self._watch.is_blind |= daemon == "slurmctld"
        shell.must(["lab-daemon", "stop", daemon])
        return heal

    def hold_accounting(self) -> Callable[[], None]:
        """Make accounting lag. The database answers, but takes no new record."""
        argv = [
            "docker",
            "exec",
            "-i",
            self._lab.member(DATABASE).id,
            "mariadb",
            "--unbuffered",
            "-N",
        ]
        # The lock lasts as long as this client's input, so it can't outlive a killed run.
        client = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert client.stdin and client.stdout

        def release() -> None:
            client.communicate(timeout=30)

        heal = self._begin("accounting held", "", release)
        client.stdin.write("set lock_wait_timeout=30; flush tables with read lock; select 1;\n")
        client.stdin.flush()
        if client.stdout.readline().strip() != "1":
            raise LabError("could not lock the accounting database")
        return heal

    def _host_of(self, node: str) -> str:
        """Return a node's container. A twin's nodes have other names than their containers."""
        record = self._watch.nodes.get(node)
        host = record.fields["NodeHostName"] if record else node
        if host not in self._lab.nodes:
            raise LabError(f"{node} is not a compute node of the lab {self._lab.name}")
        return host

    def _begin(self, what: str, excuse: str, repair: Callable[[], object]) -> Callable[[], None]:
        """Set up the healing before the harm is done."""

        def heal() -> None:
            repair()
            self._expected_down.discard(excuse)
            self._watch.history.mark("fault", f"healed: {what}")

        once = self._undo.enter_context(contextlib.ExitStack())
        once.callback(heal)
        self._expected_down.add(excuse)
        self._watch.history.mark("fault", what)
        return once.close
