"""Builds the lab's image on a base, and checks which Slurm it got."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from slurmlab.cluster.sources import Source
from slurmlab.core.errors import InputError, LabError
from slurmlab.core.parallel import side_by_side
from slurmlab.core.paths import scratch_folder, user_cache
from slurmlab.core.processes import Say
from slurmlab.core.progress import run_long, step
from slurmlab.images import store
from slurmlab.images.base import base_image, pulled
from slurmlab.images.context import BuildContext
from slurmlab.images.engine import architecture, engine
from slurmlab.images.outside import PROXY_VARIABLES
from slurmlab.slurm.releases import Release


@dataclass(frozen=True)
class LabImage:
    tag: str
    base: str
    built: bool


class Recipe:
    """An image's inputs, and the tag that they give. Making one fetches the base."""

    def __init__(self, source: Source, chosen_base: str, say: Say) -> None:
        if source.kind == "image" and chosen_base:
            raise InputError("lab_base has no use with image:REF, which is its own base")
        self._context = BuildContext(source)
        files = self._context.digest()
        if source.kind == "image":
            self.base = pulled(source.location, say)
        else:
            self.base = base_image(source, chosen_base, say)
        own_path = self._context.own_path
        self._arguments = {"KIND": source.kind, "OWN_PATH": own_path, "ARCHIVE": source.archive}
        base_id = engine().images.get(self.base).id
        inputs = store.digest(base_id, architecture(), files, self._arguments)
        self.tag = f"slurmlab:{source.label}-{inputs[:12]}"

    def build(self, say: Say) -> None:
        clock = self.tag.replace("slurmlab:", "slurmlab-clock:")
        arguments = self._arguments | {"BASE": self.base, "CLOCK": clock}
        what = f"Building {self.tag}"
        with scratch_folder() as folder, step(what, say, "build", 60) as tell:
            self._context.copy_to(Path(folder))
            argv = [
                *("docker", "build", "--force-rm"),
                # So that apt reaches whatever mirror the host reaches.
                *("--network", "host"),
                *(f"--build-arg={name}={value}" for name, value in arguments.items()),
                *(f"--build-arg={name}" for name in PROXY_VARIABLES if name in os.environ),
                folder,
            ]

            def run(options: list[str]) -> None:
                run_long(what, [*argv, *options], tell)

            hosts = ["--target=hosts"]
            side_by_side(run, [hosts, [f"--file={folder}/clock/Dockerfile", f"--tag={clock}"]], 2)
            run([f"--tag={self.tag}"])


def label_of(tag: str) -> str:
    """Return the part of a tag that says where its Slurm came from."""
    return tag.partition(":")[2].rpartition("-")[0]


def lab_image(source: Source, chosen_base: str, say: Say) -> LabImage:
    recipe = Recipe(source, chosen_base, say)
    built = store.make_once(recipe.tag, lambda: recipe.build(say), say)
    check_version(source, slurm_version(recipe.tag), say)
    return LabImage(recipe.tag, recipe.base, built)


def slurm_version(tag: str) -> str:
    """Return the version of an image's Slurm. It is asked once, since a container starts slowly."""
    note = user_cache() / "versions" / str(engine().images.get(tag).id).partition(":")[2]
    if note.exists() and (version := note.read_text(encoding="utf-8")):
        return version
    argv = ["docker", "run", "--rm", "--network=none", "--entrypoint=slurmd", tag, "-V"]
    done = subprocess.run(argv, capture_output=True, text=True)
    if done.returncode:
        raise LabError(f"The Slurm in {tag} does not start: {done.stderr.strip()}")
    note.parent.mkdir(parents=True, exist_ok=True)
    note.write_text(done.stdout.split()[-1], encoding="utf-8")
    return done.stdout.split()[-1]


def check_version(source: Source, installed: str, say: Say) -> None:
    found = Release.parse(installed)
    if source.release in (None, found):
        return
    if source.is_default and source.release and found > source.release:
        say(f"Debian {source.suite} has moved on from Slurm {source}. Running Slurm {installed}.")
        return
    raise InputError(
        f"lab_slurm: asked for {source}, but the base image's packages gave Slurm {installed}. "
        f"Set lab_base to an image whose packages have {source}, "
        f"or take what there is with lab_slurm=debian:{source.suite}."
    )
