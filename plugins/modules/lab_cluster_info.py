DOCUMENTATION = """
module: lab_cluster_info
short_description: Work out a lab's hosts and mounts
description: >-
  Returns those that the lab has, or else those that the scenario will need. It refuses mounts
  that a running lab lacks.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
  - lab_options.scenario
  - lab_options.nodes
  - lab_options.mounts
options:
  image:
    description: The image for the hosts. An empty text means the one that the lab already runs.
    type: str
    default: ""
"""

EXAMPLES = """
- name: List the hosts
  lab_cluster_info:
    scenario: preempt-cancel
"""

RETURN = """
hosts:
  description: The hosts, each with its name, role and image.
  type: list
  returned: success
compose:
  description: The volumes and the environment for the Compose override.
  type: dict
  returned: success
"""
