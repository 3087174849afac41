DOCUMENTATION = """
module: lab_snapshot
short_description: Back up or restore the database or the saved state
description: The backup stays inside the lab. The daemon that it belongs to must be stopped.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
options:
  of:
    description: The accounting database, or the controller's StateSaveLocation.
    type: str
    required: true
    choices: [database, controller]
  state:
    description: Restoring the controller's state also empties the spools of the nodes.
    type: str
    required: true
    choices: [saved, restored]
  database:
    description: The name of the accounting database.
    type: str
"""

EXAMPLES = """
- name: Copy StateSaveLocation
  lab_snapshot:
    of: controller
    state: saved
"""
