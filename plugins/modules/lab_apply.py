DOCUMENTATION = """
module: lab_apply
short_description: Put an edited spec in force under live jobs
description: >-
  Replaces the files that differ from the last spec's, and reconfigures or restarts Slurm only if
  the change needs it. After a mistake, the lab is as it was.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
options:
  spec:
    description: The spec that lab_plan returned.
    type: dict
    required: true
  previous:
    description: What the lab runs now, as lab_plan returned it.
    type: dict
    required: true
  for_a_check:
    description: Whether a check makes the edit. It may then cost jobs, and does not last.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Put the edit in force
  lab_apply:
    spec: "{{ apply_plan.spec }}"
    previous: "{{ apply_plan.previous }}"
"""

RETURN = """
action:
  description: What the daemons had to do. It is V(reconfigure), V(restart) or empty.
  type: str
  returned: success
"""
