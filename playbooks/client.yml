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
          vars:
            preflight_playbook: client

        - name: Clear the last run's results
          lab_report:
            step: begin

        - name: Install the client, start the labs, and judge it
          ansible.builtin.import_role:
            name: client

      rescue:
        - name: Record why the run stopped
          ansible.builtin.import_role:
            name: verify
            tasks_from: stopped

    - name: Give the verdict
      lab_report:
        step: verdict
