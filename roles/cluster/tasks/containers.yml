---
- name: Run the fixed hosts and the compute nodes
  lab_containers:
    image: "{{ cluster_image }}"
    nodes: "{{ cluster_nodes }}"
    override: "{{ lookup('ansible.builtin.template', 'nodes.yml.j2') }}"
