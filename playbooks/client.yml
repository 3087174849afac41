---
- name: Judge a Slurm client
  hosts: localhost
  gather_facts: false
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
        - name: Stop, since the lab is not this run's to change
          ansible.builtin.fail:
            msg: "{{ ansible_failed_result.msg }}"
          when: ansible_failed_result.refused | default(false)

        - name: Record why the run stopped
          lab_report:
            step: stopped
            because: "{{ ansible_failed_result.msg }}"

    - name: Give the verdict
      lab_report:
        step: verdict
