DOCUMENTATION = """
module: lab_cluster
short_description: Run a lab's containers
description: Runs exactly these hosts, through Compose.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
options:
  state:
    description: Only V(started) is offered. lab_claim removes a lab.
    type: str
    choices: [started]
    default: started
  hosts:
    description: The hosts, each with its name, role and image.
    type: list
    elements: dict
    required: true
  override:
    description: A Compose file that overrides docker-compose.yml.
    type: str
    required: true
"""

EXAMPLES = """
- name: Start the containers
  lab_cluster:
    hosts: "{{ cluster_needed.hosts }}"
    override: "{{ lookup('ansible.builtin.template', 'nodes.yml.j2') }}"
    state: started
"""
