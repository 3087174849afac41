---
- name: Lay the defaults, the scenario and lab_slurm_conf over each other
  lab_plan:
    resumes: "{{ scenario_resumes }}"
  register: scenario_plan

- name: Bring a lab that has stopped back as it was
  when: scenario_plan.has_stopped
  block:
    - name: Add any node whose container is gone
      ansible.builtin.import_role:
        name: cluster
        tasks_from: containers
      vars:
        cluster_nodes: "{{ scenario_plan.previous.nodes }}"

    - name: Start the daemons on the files and the state that they left
      lab_resume:
        previous: "{{ scenario_plan.previous }}"
      register: scenario_resumed

- name: Switch to the scenario
  ansible.builtin.include_tasks: switch.yml
  when: not (scenario_plan.in_force or scenario_resumed.suffices | default(false))
