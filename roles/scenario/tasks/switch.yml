---
- name: Push the files, and have Slurm and Lua read them before they go live
  lab_switch:
    step: stage
    slurm_conf: "{{ lookup('ansible.builtin.template', 'slurm.conf.j2') }}"

- name: Save the changes, jobs and records that the switch would lose
  lab_switch:
    step: save
    previous: "{{ scenario_plan.previous }}"
    notices: "{{ scenario_notices }}"
  when: scenario_saves and scenario_plan.previous is mapping
  register: scenario_saved

- name: Go live, or go back
  block:
    - name: Add the nodes that the scenario needs
      ansible.builtin.import_role:
        name: cluster
        tasks_from: containers
      vars:
        cluster_nodes: "{{ scenario_plan.nodes_meanwhile }}"

    - name: Restart Slurm on the new files with empty state, and run a job
      lab_switch:
        step: activate
        ends: "{{ scenario_saved.work | default({}) }}"
        notices: "{{ scenario_notices }}"
      register: scenario_activated

  rescue:
    - name: Put the previous configuration back
      lab_switch:
        step: roll back
        to: "{{ scenario_plan.previous }}"
        notices: "{{ scenario_notices }}"
      when: scenario_plan.previous is mapping

    - name: Name the mistake
      ansible.builtin.fail:
        msg: "{{ ansible_failed_result.msg }}"

  always:
    - name: Remove the nodes that are left over
      ansible.builtin.import_role:
        name: cluster
        tasks_from: containers
      vars:
        cluster_nodes: >-
          {{ scenario_plan.nodes if scenario_activated is defined and scenario_activated is succeeded
             else (scenario_plan.previous or scenario_plan).nodes }}
