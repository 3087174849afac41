DOCUMENTATION = """
module: lab_builds
short_description: Build each Slurm of an upgrade
description: >-
  Builds the images unless their inputs are unchanged. With a site's slurm.conf, it also makes a
  twin for each Slurm, and names the settings which that Slurm refuses. A user's roles are
  applied to each.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
  - lab_options.slurm
  - lab_options.base
  - lab_options.packages
  - lab_options.pip
  - lab_options.roles
  - lab_options.scenario
  - lab_options.nodes
  - lab_options.slurm_conf
  - lab_options.site_conf
  - lab_options.site_nodes
  - lab_options.site_accounts
  - lab_options.site_qos
  - lab_options.site_user
  - lab_options.site_inventory
  - lab_options.site_programs
  - lab_options.site_job
"""

EXAMPLES = """
- name: Build both images
  lab_builds:
    slurm: ["24.11", "26.05"]
"""

RETURN = """
builds:
  description: The image, the version and the scenario's folder of each Slurm, in order.
  type: list
  returned: success
nodes:
  description: The number of compute nodes. It is null for a twin, which names its own.
  type: int
  returned: success
cpus:
  description: The CPUs of nodes whose size the scenario leaves open.
  type: int
  returned: success
"""
