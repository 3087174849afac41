---
- name: Make the plan anew, from the edited files
  lab_plan:
    name: "{{ apply_lab }}"
    scenario: "{{ apply_scenario }}"
    nodes: "{{ apply_nodes }}"
    clock: "{{ apply_clock }}"
    slurm_conf: "{{ apply_slurm_conf }}"
    roles: "{{ apply_roles }}"
    edit: true
  register: apply_plan

- name: Go live, or go back
  block:
    - name: Add the nodes that the edit needs
      ansible.builtin.import_role:
        name: cluster
        tasks_from: containers
        rolespec_validate: false
      vars:
        cluster_compose: "{{ apply_plan.compose }}"
        cluster_hosts: "{{ apply_plan.hosts_meanwhile }}"
      when: apply_plan.hosts_meanwhile != apply_plan.hosts_now

    - name: Replace what has changed, and reconfigure or restart Slurm if that needs it
      lab_apply:
        name: "{{ apply_lab }}"
        spec: "{{ apply_plan.spec }}"
        previous: "{{ apply_plan.previous }}"
        for_a_check: "{{ apply_for_a_check }}"
      register: apply_done

  always:
    - name: Remove the nodes that are left over
      ansible.builtin.import_role:
        name: cluster
        tasks_from: containers
        rolespec_validate: false
      vars:
        cluster_compose: "{{ apply_plan.compose }}"
        cluster_hosts: >-
          {{ apply_plan.hosts if apply_done is defined and apply_done is succeeded
             else apply_plan.hosts_now }}
      when: cluster_hosts != apply_plan.hosts_meanwhile
