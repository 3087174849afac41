"""Lays a user's packages over the lab's image."""

import hashlib
import json
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from slurmlab.cluster.packages import Packages
from slurmlab.core import progress
from slurmlab.core.archives import archive
from slurmlab.core.errors import LabError
from slurmlab.core.paths import ROOT
from slurmlab.core.processes import Say
from slurmlab.images import store
from slurmlab.images.build import label_of
from slurmlab.images.engine import engine
from slurmlab.images.outside import download_settings
from slurmlab.images.trees import read_tree

RECIPE = ROOT / "roles" / "image" / "packages"
# This label of an image has the digest of each of the user's projects in it.
SOURCES = "slurmlab.sources"
# What `install` exits with.
PYTHON_DOES_NOT_FIT = 86


class PythonDoesNotFit(LabError):
    pass


class Layer:
    """A layer's inputs, and the tag that they give. Its `files` may replace `install`."""

    def __init__(
        self, kind: str, base: str, packages: Packages, files: Mapping[str, bytes] = {}
    ) -> None:
        self._kind, self._base = kind, base
        self._files = read_tree(RECIPE) | dict(files)
        self._sources = {}
        for number, (path, extras) in enumerate(packages.sources.items()):
            tree = read_tree(path)
            self._sources[str(path)] = _digest_of(tree)
            self._files |= {f"sources/{number}/{name}": it for name, it in tree.items()}
            self._files[f"extras/{number}"] = extras.encode()
        for name, lines in (("requirements", packages.requirements), ("apt", packages.system)):
            self._files[name] = "".join(f"{it}\n" for it in lines).encode()
        self.digest = store.digest(
            engine().images.get(base).id, _digest_of(self._files), list(self._sources)
        )
        self.tag = f"slurmlab-{kind}:{label_of(base)}-{self.digest[:12]}"

    def make(self, say: Say) -> bool:
        """Return whether it had to be built."""

        def build() -> None:
            with progress.step(f"Building {self.tag}", say, f"layer {self._kind}", 20):
                self._install()

        return store.make_once(self.tag, build, say)

    def _install(self) -> None:
        """Install in a container.

        A Dockerfile won't do, since pip's settings may hold a password, which a layer would keep.
        """
        repository, _, version = self.tag.partition(":")
        name = "slurmlab-build-" + re.sub(r"\W", "-", version)
        remove = ["docker", "rm", "--force", name]
        script = "mkdir /tmp/layer && cd /tmp/layer && tar -xm && bash install && rm -r /tmp/layer"
        run = ["docker", "run", "--interactive", "--name", name, "--log-driver=none"]
        settings, certificates = download_settings()
        lines = "".join(f"{key}={value}\n" for key, value in settings.items())
        subprocess.run(remove, capture_output=True)
        try:
            done = subprocess.run(
                [*run, "--network=host", "--entrypoint=", self._base, "sh", "-c", script],
                input=archive(
                    self._files | {"settings": lines.encode(), "certificates": certificates}
                ),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
            said = [it[:300] for it in done.stdout.decode(errors="replace").splitlines()]
            if done.returncode == PYTHON_DOES_NOT_FIT:
                raise PythonDoesNotFit(said[-1])
            if done.returncode:
                raise LabError("\n".join([f"Installing the {self._kind} failed:", *said[-20:]]))
            labels = {SOURCES: json.dumps(self._sources)} if self._kind == "packages" else {}
            engine().api.commit(name, repository, version, conf={"Labels": labels})
        finally:
            subprocess.run(remove, capture_output=True)


def _digest_of(files: Mapping[str, bytes]) -> str:
    return store.digest({name: hashlib.sha256(it).hexdigest() for name, it in files.items()})


def edited_sources(label: str) -> list[str]:
    """Return the projects in an image's label that are no longer as they were installed."""
    sources = json.loads(label or "{}").items()
    return [
        it for it, was in sources if Path(it).exists() and _digest_of(read_tree(Path(it))) != was
    ]


def with_packages(base: str, packages: Packages, say: Say) -> tuple[str, bool]:
    """Return the tag of an image that has them, and whether it had to be built."""
    if not packages:
        return base, False
    layer = Layer("packages", base, packages)
    return layer.tag, layer.make(say)
