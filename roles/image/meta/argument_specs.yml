---
argument_specs:
  main:
    short_description: Build the lab's image
    description: >-
      It builds nothing while the inputs are unchanged, and registers image_built with the tag.
    options:
      image_lab: {type: raw, description: The same as lab_name.}
      image_slurm: {type: raw, description: The same as lab_slurm.}
      image_base: {type: raw, description: The same as lab_base.}
      image_packages: {type: raw, description: The same as lab_packages.}
      image_pip: {type: raw, description: The same as lab_pip.}
      image_client: {type: raw, description: The same as lab_client.}
