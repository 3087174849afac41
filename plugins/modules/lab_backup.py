DOCUMENTATION = """
module: lab_backup
short_description: Save what a reset would lose
description: >-
  Copies a user's changes, jobs and records out of the lab, if there are any, and says where.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
options:
  previous:
    description: What the lab ran before, as lab_plan returned it.
    type: dict
    required: true
"""

EXAMPLES = """
- name: Save the user's work
  lab_backup:
    previous: "{{ scenario_plan.previous }}"
"""

RETURN = """
running:
  description: The jobs that are running.
  type: list
  returned: success
waiting:
  description: The jobs that are pending.
  type: list
  returned: success
"""
