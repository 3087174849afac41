"""The base image: bootstrapped as root on Debian, pulled everywhere else."""

import tempfile
from pathlib import Path

from slurmlab.errors import LabError
from slurmlab.images import apt, store
from slurmlab.lab.engine import architecture
from slurmlab.processes import Say, run_long


def base_image(suite: str, chosen: str, say: Say) -> str:
    """Makes sure that the engine has it, and returns its name."""
    if chosen or not apt.can_bootstrap():
        return pulled(chosen or f"debian:{suite}", say)
    return _bootstrapped(suite, say)


def pulled(reference: str, say: Say) -> str:
    def pull() -> None:
        try:
            run_long(f"Pulling {reference}", ["docker", "pull", "--", reference], say)
        except LabError as error:
            remedy = "Set lab_base to an image that this engine has or can pull."
            if apt.is_root_on_debian() and not apt.can_bootstrap():
                remedy += " Or install mmdebstrap, and the lab needs no registry."
            raise LabError(f"{error}\n{remedy}") from None

    store.make_once(reference, pull, say)
    return reference


def _bootstrapped(suite: str, say: Say) -> str:
    mirror, options = apt.mirror(), apt.options()
    tag = f"slurmlab-base:{suite}-{store.digest(mirror, options, architecture())[:12]}"

    def bootstrap() -> None:
        # Through a file: from a pipe, a failed mmdebstrap would still import an empty image.
        with tempfile.TemporaryDirectory(prefix="slurmlab-") as scratch:
            archive = str(Path(scratch, "root.tar"))
            mmdebstrap = [
                "mmdebstrap",
                "--verbose",
                "--variant=apt",
                f"--architectures={architecture()}",
                *(["--include=ca-certificates"] if mirror.startswith("https:") else []),
                *(f"--aptopt={option}" for option in options),
                "--dpkgopt=path-exclude=/usr/share/locale/*",
                "--dpkgopt=path-exclude=/usr/share/doc/*",
                suite,
                archive,
                mirror,
            ]
            run_long(f"Bootstrapping Debian {suite}", mmdebstrap, say)
            run_long(f"Importing {tag}", ["docker", "import", archive, tag], say)

    store.make_once(tag, bootstrap, say)
    return tag
