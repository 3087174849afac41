---
# During upgrade.yml, pytest runs this once for each stage, and then that stage's checks.
- name: Carry out one stage of an upgrade
  hosts: localhost
  gather_facts: false
  roles: [guard]
  tasks:
    - name: Follow the runbook
      ansible.builtin.import_role:
        name: upgrade
        rolespec_validate: false
