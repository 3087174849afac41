---
argument_specs:
  main:
    short_description: Put edits in force on a running lab
    description: It keeps the lab's jobs and accounting. After a mistake, the lab is as it was.
    options:
      apply_lab: {type: raw, description: The same as lab_name.}
      apply_scenario: {type: raw, description: The same as lab_scenario.}
      apply_clock: {type: raw, description: The same as lab_clock.}
      apply_nodes: {type: raw, description: The same as lab_nodes.}
      apply_slurm_conf: {type: raw, description: The same as lab_slurm_conf.}
      apply_roles:
        type: str
        description: What the role provision made of a user's roles. Empty means those that the lab has.
      apply_for_a_check:
        type: bool
        default: false
        description: Whether a check makes the edit. It may then cost jobs, and does not last.
