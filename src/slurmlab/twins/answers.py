"""Asks Slurm, in a sandbox, what it makes of a twin's configuration."""

import itertools
import re
from dataclasses import dataclass, replace
from pathlib import Path

from slurmlab.core.textfiles import unix_text
from slurmlab.lab.sandbox import Sandbox
from slurmlab.lab.staging import missing_plugins, render
from slurmlab.scenarios.scenario import make_scenario
from slurmlab.scenarios.spec import ClusterSpec, make_spec
from slurmlab.slurm.releases import Release
from slurmlab.twins.config import TwinConfig
from slurmlab.twins.siteconf import plain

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


def complaints_in(log: str) -> list[str]:
    return _telling(COMPLAINT.findall(log))


class Answers:
    """Slurm's answers to configurations. Each is asked for once."""

    def __init__(self, sandbox: Sandbox, release: Release) -> None:
        self._sandbox = sandbox
        self._shell = sandbox.shell
        self._release = release
        self._answers: dict[str, Answer] = {}

    def answer(self, config: TwinConfig, extra_lines: str = "") -> Answer:
        """Start the daemons on the twin, with the lab's own settings added."""
        files = {name: unix_text(it) for name, it in config.files.items()}
        scenario = make_scenario(Path("twin"), config.description(), files)
        spec = make_spec(scenario, {}, 1, self._release)
        text = f"{render(spec.conf)}\n{extra_lines}"
        if text not in self._answers:
            self._answers[text] = self._try(spec, text)
        return self._answers[text]

    def reading(self, config: TwinConfig, extra_line: str = "", lacking: str = "") -> Answer:
        """Have slurmctld read the settings with none of the lab's, and load nothing they name."""
        conf = config.map(plain)
        settings = FOR_READING | dict.fromkeys(config.programs, "/bin/true") | conf.settings
        settings.pop(lacking, None)
        text = f"{render(replace(conf, settings=settings))}\n{extra_line}\n"
        if text not in self._answers:
            said = COMPLAINT.findall(self._shell.run(READ, text.encode()).stdout)
            of_file = list(itertools.takewhile(lambda it: not NO_PLUGINS.search(it), said))
            self._answers[text] = Answer(of_file != said, _telling(of_file))
        return self._answers[text]

    def has_plugin(self, plugin: str) -> bool:
        return not missing_plugins(self._shell, [plugin])

    def _try(self, spec: ClusterSpec, slurm_conf: str) -> Answer:
        works, said, settings = self._sandbox.starts(spec, slurm_conf), "", spec.conf.settings
        has_mpi = settings.get("MpiDefault", "none") != "none"
        if works and (has_mpi or "CliFilterPlugins" in settings):
            # Only Slurm's commands load these plugins.
            output = self._shell.run("timeout 20 srun --test-only true").output
            if NOT_LOADED.search("\n".join(complaints_in(output))):
                works, said = False, output
        return Answer(works, complaints_in(self._sandbox.logs() + said))
