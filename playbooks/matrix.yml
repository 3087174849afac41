---
- name: Verify several Slurm versions, and compare them
  hosts: localhost
  gather_facts: false
  roles: [guard]
  tasks:
    - name: Claim the name, and clear the last run's results
      lab_matrix:
        state: cleared

    - name: Check the variables and the host
      ansible.builtin.import_role:
        name: preflight
        rolespec_validate: false
      vars:
        preflight_playbook: matrix

    - name: Run lab.yml for each version, and compare
      lab_matrix:
        state: judged
