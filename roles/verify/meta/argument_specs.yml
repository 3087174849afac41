---
argument_specs:
  main:
    short_description: Run the checks on a lab
    description: >-
      It writes the results. The first lab must be running, and further ones are started as needed.
    options:
      verify_lab: {type: raw, description: The same as lab_name.}
      verify_slurm: {type: raw, description: The same as lab_slurm.}
      verify_base: {type: raw, description: The same as lab_base.}
      verify_packages: {type: raw, description: The same as lab_packages.}
      verify_pip: {type: raw, description: The same as lab_pip.}
      verify_clock: {type: raw, description: The same as lab_clock.}
      verify_nodes: {type: raw, description: The same as lab_nodes.}
      verify_mounts: {type: raw, description: The same as lab_mounts.}
      verify_scenarios: {type: raw, description: The same as lab_scenarios.}
      verify_slurm_conf: {type: raw, description: The same as lab_slurm_conf.}
      verify_checks: {type: raw, description: The same as lab_checks.}
      verify_pytest_args: {type: raw, description: The same as lab_pytest_args.}
      verify_expect: {type: raw, description: The same as lab_expect.}
      verify_parallel: {type: raw, description: The same as lab_parallel.}
      verify_report_dir: {type: raw, description: The same as lab_report_dir.}
      verify_roles:
        type: str
        description: What the role provision made of a user's roles. Empty means those that the lab has.
