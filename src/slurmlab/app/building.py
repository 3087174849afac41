"""Makes sure that the engine has a lab's image, and the host has Compose."""

from collections.abc import Callable
from functools import partial
from operator import call

from slurmlab.cluster.packages import Packages
from slurmlab.cluster.sources import Source, parse_source
from slurmlab.core.parallel import side_by_side
from slurmlab.core.processes import Say
from slurmlab.images.base import base_image
from slurmlab.images.build import lab_image
from slurmlab.images.layers import with_packages
from slurmlab.lab import compose


def provide(source: Source, base: str, packages: Packages, say: Say) -> tuple[str, bool]:
    """Return the image's tag, and whether anything had to be built or fetched."""
    build = partial(lab_image, source, base, say)
    if lacks_compose := not compose.find():
        debian = (source, base) if source.kind == "debian" else (parse_source(""), "")
        fetch = partial(compose.fetch, base_image(*debian, say), say)
        steps: list[Callable[[], object]] = [build, fetch]
        side_by_side(call, steps, len(steps))
    image = build()
    tag, has_added = with_packages(image.tag, packages, say)
    return tag, image.built or has_added or lacks_compose
