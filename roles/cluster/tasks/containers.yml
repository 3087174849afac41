---
- name: Run a container for each host
  lab_cluster:
    name: "{{ cluster_lab }}"
    hosts: "{{ cluster_hosts }}"
    override: "{{ lookup('ansible.builtin.template', 'nodes.yml.j2') }}"
    state: started
