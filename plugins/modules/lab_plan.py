DOCUMENTATION = """
module: lab_plan
short_description: Make a cluster's spec
description: >-
  Merges the lab's defaults, the scenario and the user's settings for the Slurm that the lab
  runs. It changes nothing.
author: slurmlab
extends_documentation_fragment:
  - lab_options.name
  - lab_options.scenario
  - lab_options.nodes
  - lab_options.clock
  - lab_options.slurm_conf
options:
  cpus:
    description: The CPUs of nodes whose size the scenario leaves open. V(0) means the default.
    type: int
    default: 0
  roles:
    description: The key that lab_provision returned. Empty means the roles that the lab has.
    type: str
    default: ""
  edit:
    description: Whether a scenario or settings that are not given are those that the lab was given.
    type: bool
    default: false
  resume:
    description: Whether a lab that has stopped may come back as it was.
    type: bool
    default: true
"""

EXAMPLES = """
- name: Make the plan
  lab_plan:
    scenario: requeue-prolog
"""

RETURN = """
spec:
  description: What the cluster will be, for the other actions.
  type: dict
  returned: success
database:
  description: A name for the new accounting database.
  type: str
  returned: success
is_active:
  description: Whether the lab already runs this spec.
  type: bool
  returned: success
has_stopped:
  description: Whether the lab should be resumed first.
  type: bool
  returned: success
previous:
  description: What the lab runs now, or null.
  type: dict
  returned: success
compose:
  description: The volumes and the environment for the Compose override.
  type: dict
  returned: success
hosts:
  description: >-
    The hosts of the spec, each with its name, role and image. hosts_now has the lab's, hosts_before
    those of the previous scenario, and hosts_meanwhile those that both need.
  type: list
  returned: success
"""
