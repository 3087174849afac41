DOCUMENTATION = """
module: lab_report
short_description: Look after a run's report folder
description: Makes sure that no earlier run's result is taken for this one's, and gives the verdict.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
  - lab_options.report_dir
options:
  state:
    description: >-
      V(cleared) replaces the last run's results. V(stopped) records why this run ended early.
      V(judged) prints the summary, and fails unless the verdict is passed.
    type: str
    required: true
    choices: [cleared, stopped, judged]
  reason:
    description: Why the run stopped.
    type: str
  private:
    description: Let only this user read the results, as those of a twin need.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Give the verdict
  lab_report:
    name: lab
    state: judged
"""
