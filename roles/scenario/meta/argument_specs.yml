---
argument_specs:
  main:
    short_description: Reset a running lab to a scenario
    description: >-
      It does nothing if the lab already runs it, unchanged. After a mistake it puts the previous one back.
    options:
      scenario_lab: {type: raw, description: The same as lab_name.}
      scenario_clock: {type: raw, description: The same as lab_clock.}
      scenario_nodes: {type: raw, description: The same as lab_nodes.}
      scenario_slurm_conf: {type: raw, description: The same as lab_slurm_conf.}
      scenario_name:
        type: raw
        description: A scenario's name or folder. Null means plain, or what a stopped lab ran.
      scenario_resumes:
        type: bool
        default: true
        description: Whether a lab that has stopped comes back as it was.
      scenario_saves:
        type: bool
        default: true
        description: Whether a user's changes, jobs and records are saved first.
      scenario_cpus:
        type: int
        default: 0
        description: The CPUs of nodes whose size the scenario leaves open. 0 means the lab's default.
      scenario_roles:
        type: str
        description: What the role provision made of a user's roles. Empty means those that the lab has.
