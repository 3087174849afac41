"""Makes sure that the engine has the lab's image, and the host has Compose."""

from typing import Any

from slurmlab.app.action import LabAction
from slurmlab.app.building import provide
from slurmlab.clients.description import read_client
from slurmlab.clients.image import client_image
from slurmlab.clients.situations import SITUATIONS
from slurmlab.cluster.options import OF_THE_IMAGE
from slurmlab.cluster.variables import Variables
from slurmlab.lab.cluster import Lab


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        members = Lab(variables.name).members().values()
        stopped = [it for it in members if not it.running]
        if stopped and not variables.given.keys() & {*OF_THE_IMAGE, "lab_client"}:
            # A lab comes back with the Slurm that wrote its state.
            return {"tag": stopped[0].image}
        tag, built = provide(variables.slurm, variables.base, variables.added, self.progress)
        if "lab_client" in variables.given:
            tag, built = client_image(tag, read_client(variables.client, SITUATIONS), self.progress)
        return {"changed": built, "tag": tag}
