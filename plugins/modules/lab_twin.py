DOCUMENTATION = """
module: lab_twin
short_description: Make a scenario of a site's slurm.conf
description: Writes the twin's scenario folder, and says how it differs from the site.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
  - lab_options.slurm_conf
  - lab_options.site_conf
  - lab_options.site_nodes
  - lab_options.site_accounts
  - lab_options.site_qos
  - lab_options.site_user
  - lab_options.site_inventory
  - lab_options.site_programs
  - lab_options.site_job
options:
  image:
    description: >-
      The image whose Slurm decides which settings it takes. Empty means the running lab's, whose
      twin then takes an edit of Lua alone without asking Slurm.
    type: str
    required: true
  checked:
    description: Whether checks follow. If not, a Lua script that does not load fails this task.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Make the twin
  lab_twin:
    image: "{{ image_built.tag }}"
    site_conf: site/slurm.conf
"""
