---
- name: List the hosts
  lab_cluster_info:
    name: "{{ cluster_lab }}"
    image: "{{ cluster_image }}"
    scenario: "{{ cluster_scenario }}"
    nodes: "{{ cluster_nodes }}"
    mounts: "{{ cluster_mounts }}"
  register: cluster_needed

- name: Start the containers
  ansible.builtin.import_tasks: containers.yml
