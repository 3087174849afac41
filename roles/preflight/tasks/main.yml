---
- name: Check the variables and scenarios
  lab_variables:
    playbook: "{{ preflight_playbook }}"
  register: preflight_variables

- name: Check the host
  lab_doctor:
    verbose: "{{ preflight_playbook == 'doctor' }}"
