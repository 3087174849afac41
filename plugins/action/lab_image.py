"""Makes sure that the engine has the lab's image, and the host has Compose."""

from collections.abc import Callable
from functools import partial
from operator import call
from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.clients.description import read_client
from slurmlab.clients.image import client_image
from slurmlab.clients.situations import SITUATIONS
from slurmlab.cluster.sources import parse_source
from slurmlab.cluster.variables import Variables
from slurmlab.core.parallel import side_by_side
from slurmlab.images.base import base_image
from slurmlab.images.build import lab_image
from slurmlab.lab import compose
from slurmlab.lab.cluster import Lab


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        members = Lab(variables.name).members().values()
        stopped = [it for it in members if not it.running]
        if stopped and not variables.given.keys() & {"lab_slurm", "lab_base", "lab_client"}:
            # A lab comes back with the Slurm that wrote its state.
            return {"tag": stopped[0].image}
        build = partial(lab_image, variables.slurm, variables.base, self.progress)
        if lacks_compose := not compose.find():
            is_debian = variables.slurm.kind == "debian"
            source = variables.slurm if is_debian else parse_source("")
            base = variables.base if is_debian else ""
            fetch = partial(compose.fetch, base_image(source, base, self.progress), self.progress)
            steps: list[Callable[[], object]] = [build, fetch]
            side_by_side(call, steps, len(steps))
        image = build()
        tag, built = image.tag, image.built
        if "lab_client" in variables.given:
            tag, built = client_image(tag, read_client(variables.client, SITUATIONS), self.progress)
        return {"changed": built or lacks_compose, "tag": tag}
