DOCUMENTATION = """
module: lab_client
short_description: Judge a Slurm client
description: >-
  Installs the client, starts labs for it, puts it through the situations, and writes the
  results.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
  - lab_options.client
  - lab_options.situations
  - lab_options.slurm
  - lab_options.base
  - lab_options.slurm_conf
  - lab_options.parallel
  - lab_options.keep
  - lab_options.report_dir
"""

EXAMPLES = """
- name: Judge the client
  lab_client:
    client: examples/clients/submitit
"""
