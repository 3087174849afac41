---
- name: Add any node whose container is gone
  ansible.builtin.import_role:
    name: cluster
    tasks_from: containers
    rolespec_validate: false
  vars:
    cluster_compose: "{{ scenario_plan.compose }}"
    cluster_hosts: "{{ scenario_plan.hosts_before }}"

- name: Start the daemons on the files and the state that they left
  lab_resume:
    name: "{{ scenario_lab }}"
    scenario: "{{ scenario_name }}"
    nodes: "{{ scenario_nodes }}"
    clock: "{{ scenario_clock }}"
    slurm_conf: "{{ scenario_slurm_conf }}"
    roles: "{{ scenario_roles }}"
    previous: "{{ scenario_plan.previous }}"
  register: scenario_resumed
