DOCUMENTATION = """
module: lab_cluster
short_description: Run a lab's containers
description: >-
  Runs the controller, database and login hosts and exactly these compute hosts, through
  Compose.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
options:
  state:
    description: Only V(started) is offered. lab_claim removes a lab.
    type: str
    choices: [started]
    default: started
  image:
    description: The image. An empty text means the one that the lab already runs.
    type: str
    default: ""
  compute_hosts:
    description: The names of the compute hosts.
    type: list
    elements: str
    required: true
  override:
    description: A Compose file that overrides docker-compose.yml.
    type: str
    required: true
"""

EXAMPLES = """
- name: Start the containers
  lab_cluster:
    image: "{{ image_built.tag }}"
    compute_hosts: [n1, n2]
    override: "{{ lookup('ansible.builtin.template', 'nodes.yml.j2') }}"
    state: started
"""
