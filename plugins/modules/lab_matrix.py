DOCUMENTATION = """
module: lab_matrix
short_description: Run lab.yml for several Slurm versions
description: >-
  Hands every lab_* variable in scope on to one run for each entry of lab_slurm, and compares
  the results.
author: slurmlab
options:
  state:
    description: >-
      V(cleared) removes the last matrix's results. V(judged) runs it, and fails unless it
      passed.
    type: str
    required: true
    choices: [cleared, judged]
"""

EXAMPLES = """
- name: Run the matrix
  lab_matrix:
    state: judged
"""
