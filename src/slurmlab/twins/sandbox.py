"""One container on its own, in which Slurm's daemons say what they make of a configuration."""

import contextlib
import itertools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import docker.errors
import jinja2

from slurmlab.core.archives import archive
from slurmlab.core.paths import ROOT
from slurmlab.core.shell import Shell
from slurmlab.core.textfiles import unix_text
from slurmlab.images.engine import engine
from slurmlab.lab import daemons, resources
from slurmlab.scenarios.scenario import MAX_NODES, make_scenario
from slurmlab.scenarios.spec import ClusterSpec, make_spec
from slurmlab.slurm.releases import Release
from slurmlab.slurm.settings import escape
from slurmlab.twins.config import TwinConfig
from slurmlab.twins.siteconf import Settings, plain

TEMPLATE = ROOT / "roles" / "scenario" / "templates" / "slurm.conf.j2"
HOSTS = " ".join(["ctl", "db", *(f"n{number}" for number in range(1, MAX_NODES + 1))])
BOOT = f"""
printf '127.0.0.1 %s\\n' {HOSTS} >>/etc/hosts
setsid --fork lab-boot database </dev/null >/dev/null 2>&1
until [ -e /run/lab-booted ]; do sleep 0.05; done
"""
START_ACCOUNTING = """
lab-database use accounting && sed -i s/^DbdHost=.*/DbdHost=ctl/ /etc/slurmdbd/slurmdbd.conf &&
lab-daemon start slurmdbd
"""
RESET = f"""
lab-daemon kill slurmctld; lab-daemon kill slurmd
rm -rf /etc/slurm /var/lib/slurm/* {daemons.LOG_DIR}/slurmctld-* {daemons.LOG_DIR}/slurmd-*
install -d -o slurm -g slurm -m 700 /var/lib/slurm/slurmctld
mkdir /etc/slurm && tar -xm -C /etc/slurm
"""
# With no plugins to load, slurmctld reads its file and can go no further.
READ = """
install -d -o slurm /tmp/reading /tmp/reading/no-plugins && cat >/tmp/reading/slurm.conf &&
timeout 20 setpriv --reuid slurm --regid slurm --init-groups \\
  env SLURM_CONF=/tmp/reading/slurm.conf slurmctld -D 2>&1
"""
FOR_READING = {
    "ClusterName": "lab",
    "SlurmctldHost": "ctl",
    "SlurmUser": "slurm",
    "PluginDir": "/tmp/reading/no-plugins",
    "SlurmctldPidFile": "/tmp/reading/pid",
    "StateSaveLocation": "/tmp/reading",
}
NO_PLUGINS = re.compile(r"cannot (create \S+ context|find \S+ plugin)|specified plugin name")
NOT_LOADED = re.compile(r"(?i)\bmpi\b|cannot create cli_filter context|initialize cli_filter")
COMPLAINT = re.compile(r"(?i)\b(?:(?:error|fatal|warning):|ignoring ).*")
# What a daemon says of an empty state, or of a container.
NOISE = re.compile(
    r"state (save )?file|to recover|will be lost|may be lost|differs from hardware|_state\b"
    r"|(?i:pmix)(_v\d)?\b|mpi/pmix_v\d|High latency"
    r"|memory enforcing|usage file|oom_adj|oom_score|Parse error in file|not responding|[Cc]onnect"
)


@dataclass(frozen=True)
class Answer:
    works: bool
    complaints: list[str]


def _telling(complaints: list[str]) -> list[str]:
    found = dict.fromkeys(it.strip() for it in complaints)
    return [it for it in found if not NOISE.search(it) or "fatal" in it]


class Sandbox:
    def __init__(self, lab: str, image: str, release: Release) -> None:
        # Slurm won't listen on a host that has only loopback. By its labels, down.yml finds it.
        self._network = f"{lab}_rehearsal"
        self._labels = {resources.PROJECT: lab, resources.OWNER: resources.THIS_OWNER}
        run = ["docker", "run", "--rm", "--interactive", "--init", "--log-driver=none"]
        alone = [f"--network={self._network}", "--hostname=ctl", "--add-host=any:0.0.0.0"]
        alone += ["--dns=127.0.0.1", "--dns-opt=timeout:1", "--dns-opt=attempts:1"]
        limits = ["--ulimit=nofile=4096", "--cgroupns=private", "--user=root", "--entrypoint=sh"]
        # It ends when its input does, so it can't outlive a run that is killed.
        self._shell = Shell("ctl", [*run, *alone, *limits, image])
        self._release = release
        self._has_accounting = False
        self._answers: dict[str, Answer] = {}
        self._readings: dict[str, Answer] = {}

    def __enter__(self) -> Self:
        if not any(it["Name"] == self._network for it in engine().api.networks()):
            engine().api.create_network(self._network, internal=True, labels=self._labels)
        return self

    def __exit__(self, *_: object) -> None:
        self._shell.close()
        for container in engine().api.inspect_network(self._network)["Containers"]:
            with contextlib.suppress(docker.errors.APIError):
                engine().api.wait(container, timeout=60, condition="removed")
        engine().api.remove_network(self._network)

    def answer(self, config: TwinConfig, extra_lines: str = "") -> Answer:
        files = {name: unix_text(it) for name, it in config.files.items()}
        scenario = make_scenario(Path("twin"), config.description(), files)
        spec = make_spec(scenario, {}, 1, self._release)
        template = jinja2.Template(TEMPLATE.read_text(encoding="utf-8"), trim_blocks=True)
        text = template.render(scenario_plan=spec.for_template()) + f"\n{extra_lines}"
        if text not in self._answers:
            self._answers[text] = self._try(spec, text)
        return self._answers[text]

    def reading(self, config: TwinConfig, extra_line: str = "", lacking: str = "") -> Answer:
        """Has slurmctld read the settings with none of the lab's, and load nothing they name."""

        def words(settings: Settings) -> str:
            return " ".join(f"{key}={escape(it)}" for key, it in plain(settings).items())

        settings = (
            FOR_READING | dict.fromkeys(config.programs, "/bin/true") | plain(config.settings)
        )
        lines = [f"{key}={escape(it)}" for key, it in settings.items() if key != lacking]
        lines += [f"NodeName={name} {words(it)}" for name, it in config.nodes.items()]
        lines += [f"PartitionName={name} {words(it)}" for name, it in config.partitions.items()]
        text = "\n".join([*lines, extra_line, ""])
        if text not in self._readings:
            said = COMPLAINT.findall(self._shell.run(READ, text.encode()).stdout)
            of_file = list(itertools.takewhile(lambda it: not NO_PLUGINS.search(it), said))
            self._readings[text] = Answer(of_file != said, _telling(of_file))
        return self._readings[text]

    def has_plugin(self, plugin: str) -> bool:
        return self._shell.run(["test", "-e", f"/etc/lab-plugins/{plugin.replace('/', '_')}.so"]).ok

    def _try(self, spec: ClusterSpec, slurm_conf: str) -> Answer:
        shell = self._shell
        if not self._has_accounting:
            self._start_accounting(spec)
        shell.must(RESET, archive(spec.files | {"slurm.conf": slurm_conf.encode()}))
        node, settings = next(iter(spec.node_lines.items()))
        works, said = True, ""
        try:
            shell.must("lab-daemon start slurmctld")
            daemons.await_answer(shell, "slurmctld", "ss -Hltn | grep -q :6817 && timeout 9 sinfo")
            shell.must(["mkdir", f"/var/lib/slurm/slurmd-{settings['NodeHostname']}"])
            shell.must(["lab-daemon", "start", "slurmd", "-N", node])
            daemons.await_answer(shell, "slurmd", "ss -Hltn | grep -q :6818")
        except daemons.SlurmDied:
            works = False
        has_mpi = spec.settings.get("MpiDefault", "none") != "none"
        if works and (has_mpi or "CliFilterPlugins" in spec.settings):
            # Only Slurm's commands load these plugins.
            output = shell.run("timeout 20 srun --test-only true").output
            if NOT_LOADED.search("\n".join(_telling(COMPLAINT.findall(output)))):
                works, said = False, output
        logs = shell.run(f"cat {daemons.LOG_DIR}/slurmctld-* {daemons.LOG_DIR}/slurmd-*").stdout
        return Answer(works, _telling(COMPLAINT.findall(logs + said)))

    def _start_accounting(self, spec: ClusterSpec) -> None:
        shell = self._shell
        shell.must(BOOT, timeout=daemons.START_SECONDS)
        daemons.await_database(shell)
        shell.must(START_ACCOUNTING)
        daemons.await_answer(shell, "slurmdbd", "ss -Hltn | grep -q :6819")
        least = (
            "ClusterName=lab SlurmctldHost=ctl PluginDir=/etc/lab-plugins AccountingStorageHost=db"
        )
        lines = "\n".join([*least.split(), "AccountingStorageType=accounting_storage/slurmdbd\n"])
        shell.must("mkdir -p /etc/slurm && cat >/etc/slurm/slurm.conf", lines.encode())
        accounting = spec.accounting
        commands = [["add", "cluster", spec.settings["ClusterName"]], *accounting.first_commands()]
        if accounts := ",".join(accounting.accounts.keys() - {"root"}):
            commands.append(["add", "account", accounts])
        for command in commands:
            shell.must(["sacctmgr", "--immediate", *command])
        self._has_accounting = True
