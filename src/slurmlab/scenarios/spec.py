"""Makes a cluster's spec of the lab's defaults, a scenario and lab_slurm_conf, in that order."""

from base64 import b64decode, b64encode
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

from slurmlab.core import shapes, textyaml
from slurmlab.core.errors import InputError, nearest_name
from slurmlab.core.paths import DATA
from slurmlab.scenarios.accounting import Accounting, Entries
from slurmlab.scenarios.effects import without_effect
from slurmlab.scenarios.hosts import Host, with_nodes
from slurmlab.scenarios.roles import RoleChanges
from slurmlab.scenarios.scenario import GPU_DEVICES, Scenario
from slurmlab.scenarios.scripts import hides_lua_errors
from slurmlab.slurm.conffile import SlurmConf
from slurmlab.slurm.releases import Release, release_data
from slurmlab.slurm.settings import Layer, merge, read_layer

CONFIG_DIR = "/etc/slurm"
PROGRAM_KEYS = {
    *(f"{place}{kind}" for place in ("", "Resv", "Srun", "Task") for kind in ("Prolog", "Epilog")),
    "PrologSlurmctld",
    "EpilogSlurmctld",
    "HealthCheckProgram",
    "MailProg",
    "RebootProgram",
    "ResumeFailProgram",
    "ResumeProgram",
    "SlurmctldPrimaryOffProg",
    "SlurmctldPrimaryOnProg",
    "SuspendProgram",
    "UnkillableStepProgram",
}
# Keys that would describe other hosts than the lab's, or start a line of another kind.
FOREIGN_KEYS = (
    "AccountingStorageBackupHost",
    "AccountingStorageExternalHost",
    "BackupAddr",
    "BackupController",
    "BcastAddr",
    "ControlAddr",
    "ControlMachine",
    "Include",
    "NodeAddr",
    "NodeHostname",
    "NodeName",
    "PartitionName",
    "SlurmctldAddr",
)
SIZE_KEYS = {"boards", "corespersocket", "cpus", "sockets", "socketsperboard", "threadspercore"}
GENERATED_FILES = ("slurm.conf", "slurmdbd.conf", "lab-passwd", "lab-group")


@dataclass(frozen=True)
class ClusterSpec:
    """What a cluster will be. It is plain data, which a playbook hands from task to task."""

    scenario: str
    # The scenario's file, for messages.
    source: str
    overlay: Layer
    lab_nodes: int
    hosts: list[Host]
    # Its nodes go by Slurm's names for them, and `hosts` by the containers' names.
    conf: SlurmConf[str]
    files: dict[str, bytes]
    accounting: Accounting
    reservations: Entries
    plugins: list[str]
    # What a plain job needs here.
    job_options: list[str]
    # A sentence for each thing that the user wrote and that this release ignores.
    without_effect: list[str]
    # It is movable or real.
    clock: str = "real"
    # The key of what the user's roles changed, and those of `files` that are theirs.
    roles: str = ""
    role_files: list[str] = field(default_factory=list)
    # The file that `overlay` was read from, if it was.
    overlay_file: str = ""

    @property
    def nodes(self) -> list[str]:
        return [it.name for it in self.hosts if it.role == "compute"]

    @property
    def folder(self) -> Path:
        return Path(self.source).parent

    def to_data(self) -> dict[str, Any]:
        files = {name: b64encode(it).decode() for name, it in self.files.items()}
        return asdict(self) | {"files": files}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "ClusterSpec":
        typed: dict[str, Any] = {
            "hosts": [Host(**it) for it in data["hosts"]],
            "conf": SlurmConf(**data["conf"]),
            "files": {name: b64decode(it) for name, it in data["files"].items()},
            "accounting": Accounting(**data["accounting"]),
        }
        return cls(**data | typed)

    def file_of(self, name: str) -> str:
        """Return how a message names one of `files`."""
        return f"{name} of lab_roles" if name in self.role_files else str(self.folder / name)

    def origin_of(self, key: str) -> str:
        """Return where the user wrote a key."""
        overlaid = key.lower() in map(str.lower, self.overlay)
        return "lab_slurm_conf" if overlaid else self.source


@cache
def _defaults() -> dict[str, Any]:
    return shapes.mapping(textyaml.load(DATA / "defaults.yml"), "defaults.yml")


def node_names(scenario: Scenario, lab_nodes: int) -> list[str]:
    count = len(scenario.named_nodes) or max(lab_nodes, scenario.nodes)
    return [f"n{number}" for number in range(1, count + 1)]


def _node_lines(scenario: Scenario, hosts: list[str], cpus: int) -> dict[str, dict[str, str]]:
    gres: Layer = {"Gres": f"gpu:{scenario.gpus}"} if scenario.gpus else {}
    if not scenario.named_nodes:
        is_sized = SIZE_KEYS & {key.lower() for key in scenario.node}
        size: Layer = {"CPUs": str(cpus)} if cpus and not is_sized else {}
        return dict.fromkeys(hosts, merge([_defaults()["node"], size, gres, scenario.node]))
    # A node that has a container's name gets that container.
    free = (host for host in hosts if host not in scenario.named_nodes)
    lines = {}
    for name, settings in scenario.named_nodes.items():
        host = name if name in hosts else next(free)
        lines[name] = merge(
            [{"NodeAddr": host, "NodeHostname": host}, gres, scenario.node, settings]
        )
    return lines


def make_spec(
    scenario: Scenario,
    overlay: Layer,
    lab_nodes: int,
    release: Release,
    image: str = "",
    cpus: int = 0,
    roles: RoleChanges | None = None,
) -> ClusterSpec:
    """`cpus` takes the place of the default, for nodes whose size the scenario leaves open."""
    defaults = _defaults()
    default_partitions = {name: read_layer(it, name) for name, it in defaults["partitions"].items()}
    if roles:
        scenario = roles.over(scenario, default_partitions)
    _refuse_fixed_keys(overlay, "lab_slurm_conf")
    for layer in (
        scenario.slurm_conf,
        scenario.node,
        *scenario.named_nodes.values(),
        *scenario.partitions.values(),
    ):
        _refuse_fixed_keys(layer, str(scenario.source))
    _check_files(scenario)

    lab_layers: list[Layer] = [
        defaults["fixed"],
        defaults["slurm_conf"],
        release.pick(release_data()["slurm_conf"]),
        {"GresTypes": ["gpu"]} if scenario.gpus else {},
    ]
    partitions = scenario.partitions or default_partitions
    settings = merge(
        [
            *lab_layers,
            _locate_programs(scenario.slurm_conf, scenario, str(scenario.source)),
            _locate_programs(overlay, scenario, "lab_slurm_conf"),
        ]
    )
    sentences = without_effect(lab_layers, scenario, overlay, settings, release)
    # A role's file may be named by a file outside /etc/slurm, or by an Include.
    unnamed = tuple(f": {name} has no effect on Slurm" for name in (roles.files if roles else ()))
    sentences = [it for it in sentences if not any(words in it for words in unnamed)]
    if hides_lua_errors(settings):
        settings["SlurmctldDebug"] = "info"
        sentences.append("SlurmctldDebug is raised to info, at which Slurm logs all errors of Lua.")
    nodes = node_names(scenario, lab_nodes)
    return ClusterSpec(
        scenario=scenario.name,
        source=str(scenario.source),
        overlay=overlay,
        lab_nodes=lab_nodes,
        hosts=with_nodes(nodes, image),
        conf=SlurmConf(
            settings,
            _node_lines(scenario, nodes, cpus),
            {name: merge([layer]) for name, layer in partitions.items()},
        ),
        files=_files(scenario, release),
        accounting=scenario.accounting,
        reservations=scenario.reservations,
        plugins=scenario.plugins,
        job_options=scenario.job_options,
        without_effect=[*sentences, *(roles.conf.notes if roles else ())],
        roles=roles.key if roles else "",
        role_files=list(roles.files) if roles else [],
    )


def _files(scenario: Scenario, release: Release) -> dict[str, bytes]:
    users = scenario.accounting.extra_users().items()
    lines = {
        "cgroup.conf": [release.pick(release_data()["cgroup_conf"])],
        "gres.conf": [f"Name=gpu File={device}" for device in GPU_DEVICES[: scenario.gpus]],
    }
    # Slurm warns of a configuration file that is empty.
    lines = {name: content for name, content in lines.items() if any(content)}
    lines["lab-passwd"] = [f"{name}:x:{uid}:{uid}::/users/{name}:/bin/bash" for name, uid in users]
    lines["lab-group"] = [f"{name}:x:{uid}:" for name, uid in users]
    generated = {name: "".join(f"{it}\n" for it in text).encode() for name, text in lines.items()}
    return generated | scenario.files


def reserved_keys() -> set[str]:
    """Return the keys that the lab decides itself, in lower case."""
    return {key.lower() for key in (*_defaults()["fixed"], *FOREIGN_KEYS)}


def _refuse_fixed_keys(layer: Layer, where: str) -> None:
    reserved = reserved_keys()
    for key in layer:
        if key.lower() in reserved:
            raise InputError(f"{where}: the lab decides {key} itself. Leave it out.")


def _check_files(scenario: Scenario) -> None:
    for name in scenario.files:
        if name in GENERATED_FILES:
            raise InputError(f"{scenario.folder / name}: the lab writes this file. Remove it.")


def _locate_programs(layer: Layer, scenario: Scenario, where: str) -> Layer:
    """Turn `Prolog: prolog.sh` into the path that the scenario's file has in the lab."""
    located = dict(layer)
    for key in PROGRAM_KEYS.intersection(layer):
        value = layer[key]
        if isinstance(value, list):
            raise InputError(f"{where}: {key} takes one program, not a list")
        if not value or value.startswith("/"):
            continue
        name = str(PurePosixPath(value))
        if name not in scenario.files:
            nearest = nearest_name(name, scenario.files)
            hint = f" Did you mean {nearest}?" if nearest else ""
            raise InputError(f"{where}: {key}: {scenario.folder} holds no file {name}.{hint}")
        if not scenario.files[name].startswith((b"#!", b"\x7fELF")):
            raise InputError(
                f"{scenario.folder / name}: Slurm can't run it without #! at the start of its "
                "first line, such as #!/bin/sh"
            )
        located[key] = f"{CONFIG_DIR}/{name}"
    return located
