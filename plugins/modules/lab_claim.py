DOCUMENTATION = """
module: lab_claim
short_description: Claim, keep or remove a lab
description: >-
  Locks the lab's name for as long as this playbook runs. It refuses a lab that is in use, or
  that is somebody else's.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
options:
  state:
    description: >-
      V(new) removes what a dead run left, and refuses a lab that was kept. V(kept) leaves the
      lab to down.yml. V(existing) does the same, and fails if there is no such lab.
      V(absent) removes it.
    type: str
    required: true
    choices: [new, kept, existing, absent]
"""

EXAMPLES = """
- name: Remove the lab
  lab_claim:
    name: lab
    state: absent
"""
