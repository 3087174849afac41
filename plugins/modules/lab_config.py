DOCUMENTATION = """
module: lab_config
short_description: Stage a configuration, make it live, or go back
description: The previous files and state are kept until lab_first_job has succeeded.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
options:
  state:
    description: >-
      V(staged) pushes the files, and has Slurm and Lua read them. V(live) stops Slurm, and puts
      them in place with empty state. V(restored) starts Slurm on the previous files and
      state.
    type: str
    required: true
    choices: [staged, live, restored]
  spec:
    description: The spec that lab_plan returned. V(staged) and V(live) need it.
    type: dict
  template:
    description: The path of slurm.conf's template. V(staged) needs it.
    type: str
  previous:
    description: What the lab ran before, as lab_plan returned it, to go back to.
    type: dict
"""

EXAMPLES = """
- name: Stop Slurm, and put the staged files in place
  lab_config:
    spec: "{{ scenario_plan.spec }}"
    state: live
"""
