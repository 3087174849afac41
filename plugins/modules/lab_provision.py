DOCUMENTATION = """
module: lab_provision
short_description: Apply a user's own roles
description: >-
  Runs them on a lab of their own, with the play's variables and vault passwords, and keeps what
  they changed. It does nothing while their inputs are unchanged.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
  - lab_options.roles
  - lab_options.nodes
  - lab_options.scenarios
options:
  image:
    description: The image to apply them to. Empty means the one that the lab already runs.
    type: str
    default: ""
"""

EXAMPLES = """
- name: Apply our prolog
  lab_provision:
    roles: [prolog@compute]
"""

RETURN = """
key:
  description: The name of what they changed, for lab_plan and lab_checks.
  type: str
  returned: success
"""
