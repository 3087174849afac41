DOCUMENTATION = """
module: lab_daemons
short_description: Start Slurm's daemons after a reset
description: >-
  Starts them on the hosts of one role, and waits until they answer. The database also gets the
  spec's accounts, and the compute hosts its reservations.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
options:
  role:
    description: Whose daemons to start.
    type: str
    required: true
    choices: [database, controller, compute]
  state:
    description: Only V(started) is offered. lab_config stops them.
    type: str
    choices: [started]
    default: started
  spec:
    description: The spec that lab_plan returned.
    type: dict
    required: true
  database:
    description: The name of the new accounting database, as lab_plan returned it.
    type: str
  ends:
    description: Jobs to report as ended. It is used only for that message.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Start the controller
  lab_daemons:
    spec: "{{ scenario_plan.spec }}"
    role: controller
    state: started
"""
