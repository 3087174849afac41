DOCUMENTATION = """
module: lab_service
short_description: Stop or start Slurm's daemon, and keep its state
description: >-
  A daemon is stopped in good order. It is started with no flag that discards state, and is waited
  for until it answers.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
options:
  hosts:
    description: The hosts. Each runs one daemon, which is slurmdbd, slurmctld or slurmd.
    type: list
    elements: str
    required: true
  state:
    description: What the daemon should be.
    type: str
    required: true
    choices: [started, stopped]
  database:
    description: The name of the accounting database, for starting slurmdbd.
    type: str
  may_refuse:
    description: Whether the play goes on if the daemon refuses to start.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Stop slurmctld
  lab_service:
    hosts: [ctl]
    state: stopped
"""
