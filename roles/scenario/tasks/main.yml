---
- name: Lay the defaults, the scenario and lab_slurm_conf over each other
  lab_plan:
  register: scenario_plan

- name: Switch to the scenario
  ansible.builtin.include_tasks: switch.yml
  when: not scenario_plan.in_force
