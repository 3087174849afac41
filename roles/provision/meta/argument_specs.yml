---
argument_specs:
  main:
    short_description: Apply a user's own roles
    description: >-
      It does nothing while their inputs are unchanged. It registers provision_done, whose key
      the roles scenario and verify take.
    options:
      provision_lab: {type: raw, description: The same as lab_name.}
      provision_roles: {type: raw, description: The same as lab_roles.}
      provision_nodes: {type: raw, description: The same as lab_nodes.}
      provision_scenarios:
        type: raw
        description: The scenarios that will be run, which say how many nodes are needed. Null means all.
      provision_image:
        type: str
        default: ""
        description: The image to apply them to. Empty means the one that the lab already runs.
