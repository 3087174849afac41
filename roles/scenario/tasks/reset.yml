---
- name: Stage the files, your roles' among them, and have Slurm and Lua read them
  lab_config:
    name: "{{ scenario_lab }}"
    spec: "{{ scenario_plan.spec }}"
    template: "{{ role_path }}/templates/slurm.conf.j2"
    previous: "{{ scenario_plan.previous }}"
    state: staged

- name: Save the changes, jobs and records that would be lost
  lab_backup:
    name: "{{ scenario_lab }}"
    previous: "{{ scenario_plan.previous }}"
  when: scenario_saves and scenario_plan.previous is mapping
  register: scenario_saved

- name: Go live, or go back
  block:
    - name: Add the nodes that the scenario needs
      ansible.builtin.import_role:
        name: cluster
        tasks_from: containers
        rolespec_validate: false
      vars:
        cluster_compose: "{{ scenario_plan.compose }}"
        cluster_hosts: "{{ scenario_plan.hosts_meanwhile }}"
      when: scenario_plan.has_stopped or scenario_plan.hosts_meanwhile != scenario_plan.hosts_now

    - name: Stop Slurm, and put the staged files in place
      lab_config:
        name: "{{ scenario_lab }}"
        spec: "{{ scenario_plan.spec }}"
        state: live

    - name: Start accounting
      lab_daemons:
        name: "{{ scenario_lab }}"
        spec: "{{ scenario_plan.spec }}"
        database: "{{ scenario_plan.database }}"
        role: database
        state: started

    - name: Start the controller
      lab_daemons:
        name: "{{ scenario_lab }}"
        spec: "{{ scenario_plan.spec }}"
        role: controller
        state: started

    - name: Start the nodes
      lab_daemons:
        name: "{{ scenario_lab }}"
        spec: "{{ scenario_plan.spec }}"
        ends: "{{ scenario_saved.running | default([]) }}"
        role: compute
        state: started

    - name: Run a job
      lab_first_job:
        name: "{{ scenario_lab }}"
        spec: "{{ scenario_plan.spec }}"
        database: "{{ scenario_plan.database }}"
        ends: "{{ scenario_saved.waiting | default([]) }}"
      register: scenario_first_job

  rescue:
    - name: Put the previous configuration back
      lab_config:
        name: "{{ scenario_lab }}"
        previous: "{{ scenario_plan.previous }}"
        state: restored
      when: scenario_plan.previous is mapping

    - name: Name the mistake
      ansible.builtin.fail:
        msg: "{{ ansible_failed_result.msg }}"

  always:
    - name: Remove the nodes that are left over
      ansible.builtin.import_role:
        name: cluster
        tasks_from: containers
        rolespec_validate: false
      vars:
        cluster_compose: "{{ scenario_plan.compose }}"
        cluster_hosts: >-
          {{ scenario_plan.hosts if scenario_first_job is defined and scenario_first_job is succeeded
             else scenario_plan.hosts_before }}
      when: cluster_hosts != scenario_plan.hosts_meanwhile
