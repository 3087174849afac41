DOCUMENTATION = """
module: lab_first_job
short_description: Run a job to show that a lab is ready
description: Once the job has run, the previous configuration and state are given up.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
options:
  spec:
    description: The spec that lab_plan returned.
    type: dict
    required: true
  database:
    description: The name of the new accounting database, as lab_plan returned it.
    type: str
    required: true
  ends:
    description: The pending jobs that this step ends, for the user to be told.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Run a job
  lab_first_job:
    spec: "{{ scenario_plan.spec }}"
    database: "{{ scenario_plan.database }}"
"""
