---
# The role provision runs this. A user's roles are then applied to this lab, and it is removed.
- name: Start a lab for a user's roles
  hosts: localhost
  gather_facts: false
  roles: [guard]
  tasks:
    - name: Start the containers
      ansible.builtin.import_role:
        name: cluster
        rolespec_validate: false

    - name: Apply the plain scenario
      ansible.builtin.import_role:
        name: scenario
        rolespec_validate: false
