---
- name: Merge the defaults, the scenario and lab_slurm_conf into a plan
  lab_plan:
    name: "{{ scenario_lab }}"
    scenario: "{{ scenario_name }}"
    nodes: "{{ scenario_nodes }}"
    clock: "{{ scenario_clock }}"
    slurm_conf: "{{ scenario_slurm_conf }}"
    roles: "{{ scenario_roles }}"
    cpus: "{{ scenario_cpus }}"
    resume: "{{ scenario_resumes }}"
  register: scenario_plan

- name: Bring a lab that has stopped back as it was
  ansible.builtin.include_tasks: resume.yml
  when: scenario_plan.has_stopped

- name: Reset the lab to the scenario
  ansible.builtin.include_tasks: reset.yml
  when: not (scenario_plan.is_active or scenario_resumed.suffices | default(false))
