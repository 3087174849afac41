DOCUMENTATION = """
module: lab_doctor
short_description: Check that this host can run a lab
description: Fails with the remedy if the engine, the disk or the memory is not fit for a lab.
author: slurmlab
options:
  verbose:
    description: Also list what is in order.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Check the host
  lab_doctor:
    verbose: true
"""
