DOCUMENTATION = """
module: lab_rehearsal
short_description: Rehearse an upgrade on a running lab
description: >-
  Starts pytest, which fills the lab with jobs, runs the role upgrade for each stage, and then
  the checks of that stage. lab_report gives the verdict.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
  - lab_options.slurm_conf
  - lab_options.checks
  - lab_options.keep
  - lab_options.report_dir
options:
  builds:
    description: What lab_builds returned. The lab must run the first.
    type: list
    elements: dict
    required: true
  conversions:
    description: What lab_conversion returned.
    type: list
    elements: dict
    default: []
"""

EXAMPLES = """
- name: Rehearse the upgrade
  lab_rehearsal:
    builds: "{{ upgrade_built.builds }}"
"""
