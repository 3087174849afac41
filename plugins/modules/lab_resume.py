DOCUMENTATION = """
module: lab_resume
short_description: Bring back a lab that has stopped
description: >-
  Starts the daemons on the files and the state that they left. The options say what the user
  asks for now.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
  - lab_options.scenario
  - lab_options.nodes
  - lab_options.clock
  - lab_options.slurm_conf
options:
  roles:
    description: The key that lab_provision returned. Empty means the roles that the lab has.
    type: str
    default: ""
  previous:
    description: What the lab ran before, as lab_plan returned it.
    type: dict
    required: true
"""

EXAMPLES = """
- name: Resume the lab
  lab_resume:
    previous: "{{ scenario_plan.previous }}"
"""

RETURN = """
suffices:
  description: Whether the lab now is what was asked for, so that no reset need follow.
  type: bool
  returned: success
"""
