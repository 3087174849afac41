"""A lab of one container, in which Slurm can be started on many configurations in quick turn."""

import contextlib
from typing import Self

import docker.errors

from slurmlab.core.archives import archive
from slurmlab.core.shell import Shell
from slurmlab.images.engine import engine
from slurmlab.lab import daemons, resources
from slurmlab.scenarios.declared import NOTHING, accounting_commands, names_of_qos
from slurmlab.scenarios.hosts import CONTROLLER, DATABASE
from slurmlab.scenarios.scenario import MAX_NODES
from slurmlab.scenarios.spec import ClusterSpec

HOSTS = " ".join([CONTROLLER, DATABASE, *(f"n{number}" for number in range(1, MAX_NODES + 1))])
BOOT = f"""
printf '127.0.0.1 %s\\n' {HOSTS} >>/etc/hosts
setsid --fork lab-boot database </dev/null >/dev/null 2>&1
until [ -e /run/lab-booted ]; do sleep 0.05; done
"""
# It is all that sacctmgr needs, and it works whatever is wrong with the files that are tried.
FOR_SACCTMGR = f"""
ClusterName=lab
SlurmctldHost={CONTROLLER}
PluginDir=/etc/lab-plugins
AccountingStorageHost={DATABASE}
AccountingStorageType=accounting_storage/slurmdbd
"""
RESET = f"""
lab-daemon kill slurmctld; lab-daemon kill slurmd
rm -rf /etc/slurm /var/lib/slurm/* {daemons.LOG_DIR}/slurmctld-* {daemons.LOG_DIR}/slurmd-*
install -d -o slurm -g slurm -m 700 /var/lib/slurm/slurmctld
mkdir /etc/slurm && tar -xm -C /etc/slurm
"""


def use_database(name: str) -> str:
    """Return the command that points a sandbox's slurmdbd at this database."""
    own_host = f"sed -i s/^DbdHost=.*/DbdHost={CONTROLLER}/ /etc/slurmdbd/slurmdbd.conf"
    return f"lab-database use {name} && {own_host}"


class Sandbox:
    def __init__(self, lab: str, image: str, name: str = "", shared: str = "") -> None:
        """A sandbox with a `name` can have a folder that is `shared` with containers beside it."""
        # Slurm won't listen on a host that has only loopback. By its labels, down.yml finds it.
        self._network = f"{lab}_rehearsal"
        self._labels = {resources.PROJECT: lab, resources.OWNER: resources.THIS_OWNER}
        self._name = name
        options = [f"--name={name}", f"--volume={shared}"] if name else []
        self.shell = self._container(image, options)
        self._has_accounting = False

    def beside(self, image: str) -> Shell:
        """Return the shell of a further container, which ends when that shell is closed."""
        return self._container(
            image, [f"--volumes-from={self._name}", f"--env={daemons.NO_TLS_VARIABLE}"]
        )

    def _container(self, image: str, options: list[str]) -> Shell:
        run = ["docker", "run", "--rm", "--interactive", "--init", "--log-driver=none"]
        alone = [f"--network={self._network}", f"--hostname={CONTROLLER}", "--add-host=any:0.0.0.0"]
        alone += ["--dns=127.0.0.1", "--dns-opt=timeout:1", "--dns-opt=attempts:1"]
        limits = ["--ulimit=nofile=4096", "--cgroupns=private", "--user=root", "--entrypoint=sh"]
        # It ends when its input does, so it can't outlive a run that is killed.
        return Shell(CONTROLLER, [*run, *alone, *limits, *options, image])

    def __enter__(self) -> Self:
        if not any(it["Name"] == self._network for it in engine().api.networks()):
            engine().api.create_network(self._network, internal=True, labels=self._labels)
        return self

    def __exit__(self, *_: object) -> None:
        self.shell.close()
        for container in engine().api.inspect_network(self._network)["Containers"]:
            with contextlib.suppress(docker.errors.APIError):
                engine().api.wait(container, timeout=60, condition="removed")
        engine().api.remove_network(self._network)

    def starts(self, spec: ClusterSpec, slurm_conf: str) -> bool:
        """Start slurmctld and the first node afresh, and return whether both came up."""
        if not self._has_accounting:
            self._start_accounting(spec)
        self.shell.must(RESET, archive(spec.files | {"slurm.conf": slurm_conf.encode()}))
        node, settings = next(iter(spec.conf.nodes.items()))
        self.shell.must(["mkdir", f"/var/lib/slurm/slurmd-{settings.get('NodeHostname', node)}"])
        try:
            daemons.start(self.shell, "slurmctld", port=6817)
            daemons.start(self.shell, "slurmd", "-N", node, port=6818)
        except daemons.SlurmDied:
            return False
        return True

    def logs(self) -> str:
        logs = f"{daemons.LOG_DIR}/slurmctld-* {daemons.LOG_DIR}/slurmd-*"
        return self.shell.run(f"cat {logs}").stdout

    def _start_accounting(self, spec: ClusterSpec) -> None:
        shell, accounting = self.shell, spec.accounting
        shell.must(BOOT, timeout=daemons.START_SECONDS)
        daemons.await_database(shell)
        shell.must(use_database("accounting"))
        daemons.start(shell, "slurmdbd")
        shell.must("mkdir -p /etc/slurm && cat >/etc/slurm/slurm.conf", FOR_SACCTMGR.encode())
        cluster = spec.conf.settings["ClusterName"]
        qos = accounting_commands(NOTHING, names_of_qos(accounting), spec.source)
        commands = [["add", "cluster", cluster], *qos]
        if accounts := ",".join(accounting.accounts.keys() - {"root"}):
            commands.append(["add", "account", accounts])
        for command in commands:
            shell.must(["sacctmgr", "--immediate", *command])
        self._has_accounting = True
