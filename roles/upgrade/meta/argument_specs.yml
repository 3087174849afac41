---
argument_specs:
  main:
    short_description: Carry out one stage of an upgrade
    description: The lab keeps its jobs, its saved state and its database.
    options:
      upgrade_lab: {type: raw, description: The same as lab_name.}
      upgrade_step: {type: int, default: 1, description: The number of the upgrade.}
      upgrade_stage:
        type: str
        required: true
        description: The stage.
        choices:
          [database, controller, first-node, nodes, commands, unrestored, restored, commands-first, controller-first]
      upgrade_image: {type: str, required: true, description: The image that holds the new Slurm.}
      upgrade_spec: {type: dict, required: true, description: The configuration of the new Slurm.}
      upgrade_database: {type: str, required: true, description: The name of the accounting database.}
      upgrade_nodes:
        type: list
        elements: str
        required: true
        description: The compute hosts, in the order in which they are upgraded.
