---
- name: Verify what Slurm does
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
            preflight_playbook: lab

        - name: Claim the name, and replace a lab that a dead run left
          lab_claim:
            to: start afresh
          register: claimed

        - name: Clear the last run's results
          lab_report:
            step: begin

        - name: Build the image
          ansible.builtin.import_role:
            name: image

        - name: Make the twin, if there is a site's slurm.conf
          ansible.builtin.import_role:
            name: twin
          vars:
            twin_image: "{{ image_built.tag }}"
            twin_is_checked: true

        - name: Start the containers
          ansible.builtin.import_role:
            name: cluster
          vars:
            cluster_image: "{{ image_built.tag }}"

        - name: Run the checks, scenario by scenario
          ansible.builtin.import_role:
            name: verify

      rescue:
        - name: Record why the run stopped
          ansible.builtin.import_role:
            name: verify
            tasks_from: stopped

      always:
        - name: Remove the lab, or keep it
          lab_claim:
            to: "{{ 'keep' if preflight_variables.keep else 'remove' }}"
          when: claimed is defined and claimed is succeeded

    - name: Give the verdict
      lab_report:
        step: verdict
