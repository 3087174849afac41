DOCUMENTATION = """
module: lab_package
short_description: Install a newer Slurm on running hosts
description: >-
  The new Slurm gets a container beside the host's own, and shares its processes, network and
  volumes. No daemon is stopped or started.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
options:
  hosts:
    description: The hosts, such as db or n1.
    type: list
    elements: str
    required: true
  state:
    description: With V(absent), the hosts get back the Slurm that they had before this step.
    type: str
    choices: [present, absent]
    default: present
  step:
    description: The number of the upgrade, from 1.
    type: int
    default: 1
  image:
    description: The image that holds the new Slurm.
    type: str
  roles:
    description: The key of what a user's roles changed in that image.
    type: str
    default: ""
  spec:
    description: The configuration of the new Slurm. It is checked, and serves all of its hosts.
    type: dict
"""

EXAMPLES = """
- name: Install the new Slurm on the login host
  lab_package:
    hosts: [login]
    image: "{{ upgrade_image }}"
"""
