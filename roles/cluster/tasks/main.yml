---
- name: Count the compute nodes
  lab_cluster_info:
    name: "{{ cluster_lab }}"
    scenario: "{{ cluster_scenario }}"
    nodes: "{{ cluster_nodes }}"
    mounts: "{{ cluster_mounts }}"
  register: cluster_needed

- name: Start the containers
  ansible.builtin.import_tasks: containers.yml
