---
# These follow the lab_* variables. Null means what the lab was last given.
apply_lab: "{{ lab_name | default(none) }}"
apply_scenario: "{{ lab_scenario | default(none) }}"
apply_clock: "{{ lab_clock | default(none) }}"
apply_nodes: "{{ lab_nodes | default(none) }}"
apply_slurm_conf: "{{ lab_slurm_conf | default(none) }}"
# What the role provision made of a user's roles. Empty means those that the lab has.
apply_roles: "{{ provision_done.key | default('') }}"
# Whether a check makes the edit. It may then cost jobs, and does not last.
apply_for_a_check: false
