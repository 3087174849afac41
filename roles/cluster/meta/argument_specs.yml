---
argument_specs:
  main:
    short_description: Start a lab's containers
    description: >-
      It starts no daemon of Slurm. A lab that has containers keeps its nodes.
    options:
      cluster_lab: {type: raw, description: The same as lab_name.}
      cluster_scenario: {type: raw, description: The same as lab_scenario.}
      cluster_nodes: {type: raw, description: The same as lab_nodes.}
      cluster_mounts: {type: raw, description: The same as lab_mounts.}
      cluster_image:
        type: str
        description: The image to start containers from. Empty means the one that the lab already runs.
  containers:
    short_description: Add or remove compute hosts
    description: It leaves exactly these running.
    options:
      cluster_hosts:
        type: list
        elements: dict
        description: The hosts that are left running, each with its name, role and image.
      cluster_compose:
        type: dict
        description: The volumes and the environment that they get.
