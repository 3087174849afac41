---
# These follow the lab_* variables. Null leaves the choice to the lab.
scenario_lab: "{{ lab_name | default(none) }}"
scenario_clock: "{{ lab_clock | default(none) }}"
scenario_nodes: "{{ lab_nodes | default(none) }}"
scenario_slurm_conf: "{{ lab_slurm_conf | default(none) }}"
# A scenario's name or folder. Null means plain, or what a stopped lab ran.
scenario_name: "{{ lab_scenario | default(none) }}"
# Whether a lab that has stopped comes back as it was.
scenario_resumes: true
# Whether a user's changes, jobs and records are saved first.
scenario_saves: true
# The CPUs of nodes whose size the scenario leaves open. 0 means the lab's default.
scenario_cpus: 0
# What the role provision made of a user's roles. Empty means those that the lab has.
scenario_roles: "{{ provision_done.key | default('') }}"
