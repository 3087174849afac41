DOCUMENTATION = """
module: lab_image
short_description: Build the lab's image
description: >-
  Builds the image unless its inputs are unchanged, and fetches Compose if the host has none. A
  lab that has stopped keeps its image, unless another is asked for.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
  - lab_options.slurm
  - lab_options.base
  - lab_options.packages
  - lab_options.pip
  - lab_options.client
"""

EXAMPLES = """
- name: Build the image
  lab_image:
    slurm: "24.11"
"""

RETURN = """
tag:
  description: The image's tag.
  type: str
  returned: success
"""
