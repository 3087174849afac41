---
argument_specs:
  main:
    short_description: Make a scenario of a site's slurm.conf
    description: >-
      It does nothing unless there is such a file.
    options:
      twin_lab: {type: raw, description: The same as lab_name.}
      twin_slurm_conf: {type: raw, description: The same as lab_slurm_conf.}
      twin_site_conf: {type: raw, description: The same as lab_site_conf.}
      twin_site_nodes: {type: raw, description: The same as lab_site_nodes.}
      twin_site_accounts: {type: raw, description: The same as lab_site_accounts.}
      twin_site_qos: {type: raw, description: The same as lab_site_qos.}
      twin_site_user: {type: raw, description: The same as lab_site_user.}
      twin_site_inventory: {type: raw, description: The same as lab_site_inventory.}
      twin_site_programs: {type: raw, description: The same as lab_site_programs.}
      twin_site_job: {type: raw, description: The same as lab_site_job.}
      twin_image:
        type: str
        required: true
        description: The image whose Slurm decides which settings it takes. Empty means the lab's.
      twin_is_checked:
        type: bool
        description: Whether checks follow. If not, a Lua script that does not load stops the run.
