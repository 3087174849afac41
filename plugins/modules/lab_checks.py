DOCUMENTATION = """
module: lab_checks
short_description: Run the checks
description: >-
  Runs them with pytest, in several labs at once, and writes the results. lab_report gives the
  verdict.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
  - lab_options.slurm
  - lab_options.base
  - lab_options.packages
  - lab_options.pip
  - lab_options.nodes
  - lab_options.clock
  - lab_options.mounts
  - lab_options.scenarios
  - lab_options.slurm_conf
  - lab_options.checks
  - lab_options.pytest_args
  - lab_options.expect
  - lab_options.parallel
  - lab_options.report_dir
options:
  roles:
    description: The key that lab_provision returned. Empty means the roles that the lab has.
    type: str
    default: ""
"""

EXAMPLES = """
- name: Run the checks
  lab_checks:
    scenarios: "requeue-*"
"""
