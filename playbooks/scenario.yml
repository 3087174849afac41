---
- name: Switch a running lab to lab_scenario
  hosts: localhost
  gather_facts: false
  roles: [guard]
  tasks:
    - name: Check the variables and the host
      ansible.builtin.import_role:
        name: preflight
      vars:
        preflight_playbook: scenario

    - name: Claim the name
      lab_claim:
        to: use

    - name: Bring back containers that have stopped
      ansible.builtin.import_role:
        name: cluster

    - name: Apply the scenario
      ansible.builtin.import_role:
        name: scenario
