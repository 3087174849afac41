DOCUMENTATION = """
module: lab_variables
short_description: Check the lab's variables
description: >-
  Reads every lab_* variable in scope, and the scenarios that they name. It fails on a mistake,
  before anything is changed.
author: slurmlab
options:
  playbook:
    description: The playbook that is running, since each uses only some variables.
    type: str
    required: true
    choices: [apply, client, doctor, down, lab, matrix, scenario, up, upgrade]
"""

EXAMPLES = """
- name: Check the variables
  lab_variables:
    playbook: up
"""

RETURN = """
keep:
  description: The value of lab_keep.
  type: bool
  returned: success
scenario:
  description: The scenario to apply, which may be a twin's folder. It is null if none was chosen.
  type: str
  returned: success
scenarios:
  description: The scenarios to check. It is null if none were chosen.
  type: list
  returned: success
"""
