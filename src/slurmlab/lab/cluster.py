"""A running lab, and the only way into its containers."""

import io
import json
import subprocess
import tarfile
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import IO, TypeVar

from slurmlab.core.errors import LabError, unknown
from slurmlab.core.parallel import side_by_side
from slurmlab.core.pool import PooledShell
from slurmlab.core.shell import Shell
from slurmlab.images import layers
from slurmlab.images.engine import engine
from slurmlab.lab import resources
from slurmlab.scenarios.hosts import CONTROLLER, LOGIN, Host, with_nodes
from slurmlab.scenarios.spec import ClusterSpec
from slurmlab.slurm.releases import Release
from slurmlab.slurm.settings import Layer

T = TypeVar("T")

MANIFEST = "/var/lib/slurm/lab.json"
SPEC = "/var/lib/slurm/spec.json"
STAGED = "/var/lib/slurm/staged"
MAX_SHELLS_AHEAD = 8


@dataclass(frozen=True)
class Member:
    id: str
    container: str
    role: str
    image: str
    image_id: str
    running: bool
    connected: bool
    status: str
    # The host's folders in it.
    mounts: list[str]
    # Its image's label on the user's projects in it.
    sources: str = ""
    # The container with the Slurm that this host had before its last upgrade.
    older: "Member | None" = None

    @property
    def first(self) -> "Member":
        """The container that Compose made. Those of upgrades share its processes and network."""
        return self.older.first if self.older else self


@dataclass(frozen=True)
class Manifest:
    """What was last applied with success. An empty `digest` means that it no longer holds."""

    scenario: str
    digest: str
    lab_nodes: int
    nodes: list[str]
    overlay: Layer
    database: str
    # The fingerprint of the configuration then.
    parts: dict[str, str] = field(default_factory=dict)
    # The lab keeps this kind of clock until it is given another.
    clock: str = "movable"
    # The key of what the user's roles changed. The lab keeps them until it is given others.
    roles: str = ""


class Lab:
    """Knows only containers that carry this lab's labels, so it can't reach any other host."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.network = f"{name}_cluster"
        self._members: dict[str, Member] | None = None

    def refresh(self) -> None:
        self._members = None

    def members(self) -> dict[str, Member]:
        """Return the containers by their host names. Of an upgraded host, it is the newest."""
        if self._members is None:
            found: dict[str, Member] = {}
            containers = resources.containers_of(self.name)
            for it in sorted(containers, key=lambda it: int(it["Labels"].get(resources.STEP, 0))):
                older = found.get(host := it["Labels"][resources.SERVICE])
                networks = it["NetworkSettings"]["Networks"]
                found[host] = Member(
                    id=it["Id"],
                    container=it["Names"][0].lstrip("/"),
                    role=it["Labels"][resources.ROLE],
                    image=it["Image"],
                    image_id=it["ImageID"],
                    connected=older.connected if older else self.network in networks,
                    running=it["State"] == "running",
                    status=it["Status"],
                    mounts=sorted(at["Destination"] for at in it["Mounts"] if at["Type"] == "bind"),
                    sources=it["Labels"].get(layers.SOURCES, ""),
                    older=older,
                )
            self._members = dict(sorted(found.items(), key=lambda it: (len(it[0]), it[0])))
        return self._members

    def member(self, host: str) -> Member:
        if not self.members():
            raise LabError(f"No lab named {self.name} is running. Start one with up.yml.")
        if host not in self.members():
            raise LabError(f"lab {self.name}: {unknown('host', host, self.members())}")
        return self.members()[host]

    @property
    def nodes(self) -> list[str]:
        return [host for host, member in self.members().items() if member.role == "compute"]

    @property
    def image(self) -> str:
        """The image that the lab was started with. It is empty if the lab has no container."""
        return next((member.image for member in self.members().values()), "")

    def require_current_packages(self) -> None:
        for path in layers.edited_sources(self.member(CONTROLLER).sources):
            raise LabError(
                f"{path} was edited after lab_pip had put it into the lab {self.name}, which still "
                "has the old code. Run `slurmlab down`, and start the lab again."
            )

    def hosts(self, nodes: Iterable[str] | None = None) -> list[Host]:
        """Return the lab's hosts, or those that it would have with other compute nodes."""
        return with_nodes(self.nodes if nodes is None else nodes, self.image)

    def shell(self, host: str, user: str = "root") -> Shell:
        identity = self.member(host).id
        opener = ["docker", "exec", "--interactive", "--user", user, identity, "sh"]
        return PooledShell(host, opener)

    def stream(
        self,
        host: str,
        command: str,
        stdin: IO[bytes] | int = subprocess.DEVNULL,
        stdout: IO[bytes] | int = subprocess.DEVNULL,
    ) -> None:
        """Run a command as root, with input or output that may be too large for a shell."""
        argv = ["docker", "exec", "--interactive", "--user=root", self.member(host).id]
        done = subprocess.run(
            [*argv, "sh", "-c", command], stdin=stdin, stdout=stdout, stderr=subprocess.PIPE
        )
        if done.returncode:
            raise LabError(f"{host}: {command} failed: {done.stderr.decode(errors='replace')}")

    def copy_out(self, source: str, target: Path, links: bool = True) -> None:
        """Copy a folder of the controller's to this host, with no owner and no special bits."""
        chunks, _ = engine().api.get_archive(self.member(CONTROLLER).id, source)
        with tarfile.open(fileobj=io.BytesIO(b"".join(chunks))) as archive:
            for entry in archive:
                path = target / entry.name.partition("/")[2]
                if entry.isdir():
                    path.mkdir()
                elif entry.issym():
                    if links:
                        path.symlink_to(entry.linkname)
                elif file := archive.extractfile(entry):
                    path.write_bytes(file.read())
                    path.chmod(0o600 | entry.mode & 0o100)

    def connect(self, *hosts: str) -> None:
        """Open shells that will be needed soon, so that they start while other work goes on."""
        for host in hosts:
            self.shell(host).connect()

    def connect_all(self) -> None:
        """Do that for the shells that a reset needs, on a lab of ordinary size."""
        running = [host for host, it in self.members().items() if it.running]
        self.connect(*running[:MAX_SHELLS_AHEAD])
        if LOGIN in running:
            self.shell(LOGIN, "alice").connect()

    def on_each(self, hosts: Iterable[str], work: Callable[[Shell], T]) -> list[T]:
        return side_by_side(work, [self.shell(host) for host in hosts], 8)

    @cached_property
    def version(self) -> str:
        return self.shell(CONTROLLER).must("slurmd -V").split()[-1]

    @property
    def release(self) -> Release:
        return Release.parse(self.version)

    def manifest(self) -> Manifest | None:
        done = self.shell(CONTROLLER).run_short(["cat", MANIFEST])
        if not done.ok:
            return None
        # A lab may outlive the slurmlab that started it.
        known = {it.name for it in fields(Manifest)}
        return Manifest(**{key: it for key, it in json.loads(done.stdout).items() if key in known})

    def write_manifest(self, manifest: Manifest) -> None:
        self._write(MANIFEST, asdict(manifest))

    def spec(self) -> ClusterSpec | None:
        """Return the spec that was last applied with success."""
        done = self.shell(CONTROLLER).run_short(["cat", SPEC])
        return ClusterSpec.from_data(json.loads(done.stdout)) if done.ok else None

    def write_spec(self, spec: ClusterSpec) -> None:
        self._write(SPEC, spec.to_data())

    def _write(self, path: str, data: object) -> None:
        script = f"umask 77 && cat >{path}.new && mv {path}.new {path}"
        self.shell(CONTROLLER).must(script, json.dumps(data).encode())
