"""Makes sure that the engine has the lab's image, and the host has Compose."""

from typing import Any

from slurmlab.action import LabAction
from slurmlab.images.build import lab_image
from slurmlab.inputs.variables import Variables
from slurmlab.lab import compose


class ActionModule(LabAction):
    def perform(self, variables: Variables, **arguments: Any) -> dict[str, Any]:
        image = lab_image(variables.slurm, variables.base, self.say)
        lacks_compose = not compose.find()
        if lacks_compose:
            compose.fetch(image.base, self.say)
        return {"changed": image.built or lacks_compose, "tag": image.tag}
