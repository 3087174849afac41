DOCUMENTATION = """
module: lab_job_end
short_description: Let a job end while a daemon is down
description: A rehearsal has such a job for slurmdbd, for slurmctld, and for the first node.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
options:
  host:
    description: The host whose daemon is down.
    type: str
    required: true
"""

EXAMPLES = """
- name: Let a job end meanwhile
  lab_job_end:
    host: ctl
"""
