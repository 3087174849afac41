---
- name: Judge a Slurm client
  hosts: localhost
  gather_facts: false
  roles: [guard]
  tasks:
    - name: Run the stages
      block:
        - name: Check the variables and the host
          ansible.builtin.import_role:
            name: preflight
            rolespec_validate: false
          vars:
            preflight_playbook: client

        - name: Clear the last run's results
          ansible.builtin.import_role:
            name: report
            tasks_from: clear
            rolespec_validate: false

        - name: Install the client, start the labs, and judge it
          ansible.builtin.import_role:
            name: client
            rolespec_validate: false

      rescue:
        - name: Record why the run stopped
          ansible.builtin.import_role:
            name: report
            tasks_from: stopped
            rolespec_validate: false

    - name: Give the verdict
      ansible.builtin.import_role:
        name: report
        rolespec_validate: false
