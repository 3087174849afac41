---
argument_specs:
  main:
    short_description: Judge a Slurm client
    description: >-
      It installs the client, puts it through the situations in labs of its own, and writes the
      results.
    options:
      client_lab: {type: raw, description: The same as lab_name.}
      client_client: {type: raw, description: The same as lab_client.}
      client_situations: {type: raw, description: The same as lab_situations.}
      client_slurm: {type: raw, description: The same as lab_slurm.}
      client_base: {type: raw, description: The same as lab_base.}
      client_slurm_conf: {type: raw, description: The same as lab_slurm_conf.}
      client_parallel: {type: raw, description: The same as lab_parallel.}
      client_keep: {type: raw, description: The same as lab_keep.}
      client_report_dir: {type: raw, description: The same as lab_report_dir.}
