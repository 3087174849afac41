---
# These follow the lab_* variables. Null leaves the choice to the lab.
image_lab: "{{ lab_name | default(none) }}"
image_slurm: "{{ lab_slurm | default(none) }}"
image_base: "{{ lab_base | default(none) }}"
image_packages: "{{ lab_packages | default(none) }}"
image_pip: "{{ lab_pip | default(none) }}"
image_client: "{{ lab_client | default(none) }}"
