DOCUMENTATION = """
module: lab_accept
short_description: Accept a real site
description: >-
  Reads the site_* variables of the login host in the play, and lab_checks, lab_pytest_args,
  lab_report_dir and lab_write_expect. It fails unless the verdict is passed. In check mode it
  prints the plan, and submits nothing.
author: slurmlab
"""

EXAMPLES = """
- name: Accept the site
  lab_accept:
  delegate_to: localhost
  run_once: true
"""
