"""The base image: bootstrapped as root on Debian, pulled everywhere else."""

from pathlib import Path

from slurmlab.cluster.sources import Source
from slurmlab.core.errors import LabError
from slurmlab.core.paths import scratch_folder
from slurmlab.core.processes import Say
from slurmlab.core.progress import run_long, step
from slurmlab.images import apt, store
from slurmlab.images.engine import architecture


def base_image(source: Source, chosen: str, say: Say) -> str:
    """Make sure that the engine has it, and return its name."""
    if chosen or not apt.can_bootstrap():
        return pulled(chosen or f"debian:{source.suite}", say)
    return _bootstrapped(source, say)


def pulled(reference: str, say: Say) -> str:
    def pull() -> None:
        try:
            with step(what := f"Pulling {reference}", say, "pull", 15) as tell:
                run_long(what, ["docker", "pull", "--", reference], tell)
        except LabError as error:
            remedy = "Name an image that this engine has or can pull: see lab_base."
            if apt.is_root_on_debian() and not apt.can_bootstrap():
                remedy += " Or install mmdebstrap, and the lab needs no registry."
            raise LabError(f"{error}\n{remedy}") from None

    store.make_once(reference, pull, say)
    return reference


def _bootstrapped(source: Source, say: Say) -> str:
    mirror, options = apt.mirror(), apt.options()
    inputs = store.digest(mirror, source.archive, options, architecture())
    tag = f"slurmlab-base:{source.suite}-{inputs[:12]}"

    def bootstrap() -> None:
        # Through a file: from a pipe, a failed mmdebstrap would still import an empty image.
        with scratch_folder() as scratch:
            root = str(Path(scratch, "root.tar"))
            try:
                _mmdebstrap(source.suite, root, mirror, options, say)
            except LabError:
                if not source.archive:
                    raise
                say(f"The host's mirror did not give {source.suite}. Trying {source.archive}.")
                # An archive's Release files are never renewed.
                entry = f"deb [check-valid-until=no] {source.archive} {source.suite} main"
                _mmdebstrap(source.suite, root, entry, options, say)
            with step(what := f"Importing {tag}", say, "import", 5) as tell:
                run_long(what, ["docker", "import", root, tag], tell)

    store.make_once(tag, bootstrap, say)
    return tag


def _mmdebstrap(suite: str, root: str, mirror: str, apt_options: list[str], say: Say) -> None:
    argv = [
        *("mmdebstrap", "--verbose", "--variant=apt", f"--architectures={architecture()}"),
        *(["--include=ca-certificates"] if "https:" in mirror else []),
        *(f"--aptopt={option}" for option in apt_options),
        "--dpkgopt=path-exclude=/usr/share/locale/*",
        "--dpkgopt=path-exclude=/usr/share/doc/*",
        *(suite, root, mirror),
    ]
    with step(what := f"Bootstrapping Debian {suite}", say, "bootstrap", 30) as tell:
        run_long(what, argv, tell)
