---
# These follow the lab_* variables. Null leaves the choice to the lab.
verify_lab: "{{ lab_name | default(none) }}"
verify_slurm: "{{ lab_slurm | default(none) }}"
verify_base: "{{ lab_base | default(none) }}"
verify_packages: "{{ lab_packages | default(none) }}"
verify_pip: "{{ lab_pip | default(none) }}"
verify_clock: "{{ lab_clock | default(none) }}"
verify_nodes: "{{ lab_nodes | default(none) }}"
verify_mounts: "{{ lab_mounts | default(none) }}"
verify_scenarios: "{{ lab_scenarios | default(none) }}"
verify_slurm_conf: "{{ lab_slurm_conf | default(none) }}"
verify_checks: "{{ lab_checks | default(none) }}"
verify_pytest_args: "{{ lab_pytest_args | default(none) }}"
verify_expect: "{{ lab_expect | default(none) }}"
verify_parallel: "{{ lab_parallel | default(none) }}"
verify_report_dir: "{{ lab_report_dir | default(none) }}"
# What the role provision made of a user's roles. Empty means those that the lab has.
verify_roles: "{{ provision_done.key | default('') }}"
