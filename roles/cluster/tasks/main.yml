---
- name: Count the compute nodes
  lab_nodes_needed:
  register: cluster_needed

- name: Start the containers
  ansible.builtin.import_tasks: containers.yml
