DOCUMENTATION = """
module: lab_conversion
short_description: Convert a site's accounting database
description: >-
  Loads the dump into a container of its own, and starts each Slurm's slurmdbd on it in turn.
  Nothing of the dump is left afterwards. Without a dump, it does nothing.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
  - lab_options.site_db
options:
  builds:
    description: What lab_builds returned. The dump must be from the first.
    type: list
    elements: dict
    required: true
"""

EXAMPLES = """
- name: Convert the site's database
  lab_conversion:
    site_db: dump.sql.gz
    builds: "{{ built.builds }}"
"""

RETURN = """
conversions:
  description: For each step, the seconds, the disk, and the counts before and after.
  type: list
  returned: success
"""
