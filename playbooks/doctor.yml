---
- name: Say what this host lacks
  hosts: localhost
  gather_facts: false
  roles: [guard]
  tasks:
    - name: Check the variables and the host
      ansible.builtin.import_role:
        name: preflight
        rolespec_validate: false
      vars:
        preflight_playbook: doctor
