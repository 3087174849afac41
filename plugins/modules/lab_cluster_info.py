DOCUMENTATION = """
module: lab_cluster_info
short_description: Work out a lab's nodes and mounts
description: >-
  Returns those that the lab has, or else those that the scenario will need. It refuses mounts
  that a running lab lacks.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
  - lab_options.scenario
  - lab_options.nodes
  - lab_options.mounts
"""

EXAMPLES = """
- name: Count the compute nodes
  lab_cluster_info:
    scenario: preempt-cancel
"""

RETURN = """
nodes:
  description: The names of the compute hosts.
  type: list
  returned: success
compose:
  description: The volumes and the environment for the Compose override.
  type: dict
  returned: success
"""
