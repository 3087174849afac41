---
argument_specs:
  main:
    short_description: Check the variables and the host
    description: >-
      It changes nothing, and registers preflight_variables.
    options:
      preflight_playbook:
        type: str
        description: The playbook that is running, without .yml.
