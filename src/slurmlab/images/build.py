"""Builds the lab's image on a base."""

import os
from dataclasses import dataclass

from slurmlab.images import store
from slurmlab.images.base import base_image
from slurmlab.images.sources import Source
from slurmlab.lab.engine import architecture, engine
from slurmlab.paths import ROOT
from slurmlab.processes import Say, run_long

CONTEXT = ROOT / "roles" / "image" / "files"
PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy")


@dataclass(frozen=True)
class LabImage:
    tag: str
    base: str
    built: bool


def lab_image(source: Source, chosen_base: str, say: Say) -> LabImage:
    base = base_image(source.suite, chosen_base, say)
    inputs = store.digest(
        engine().images.get(base).id, architecture(), store.folder_digest(CONTEXT)
    )
    tag = f"slurmlab:{source}-{inputs[:12]}"

    def build() -> None:
        argv = [
            *("docker", "build", "--force-rm", "--tag", tag),
            # So that apt reaches whatever mirror the host reaches.
            *("--network", "host"),
            *("--build-arg", f"BASE={base}"),
            *(f"--build-arg={name}" for name in PROXY_VARIABLES if name in os.environ),
            str(CONTEXT),
        ]
        run_long(f"Building {tag}", argv, say)

    return LabImage(tag, base, store.make_once(tag, build, say))
