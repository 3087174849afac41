---
- name: Run the fixed hosts and the compute nodes
  lab_cluster:
    name: "{{ cluster_lab }}"
    image: "{{ cluster_image }}"
    compute_hosts: "{{ cluster_compute_hosts }}"
    override: "{{ lookup('ansible.builtin.template', 'nodes.yml.j2') }}"
    state: started
