---
- name: Verify what Slurm does
  hosts: localhost
  gather_facts: false
  roles: [guard]
  tasks:
    # Each action validates its own arguments, so the roles' validation would only cost time.
    - name: Run the stages
      block:
        - name: Check the variables and the host
          ansible.builtin.import_role:
            name: preflight
            rolespec_validate: false
          vars:
            preflight_playbook: lab

        - name: Claim the name, and replace a lab that a dead run left
          lab_claim:
            name: "{{ lab_name | default(none) }}"
            state: new
          register: claimed

        - name: Clear the last run's results
          ansible.builtin.import_role:
            name: report
            tasks_from: clear
            rolespec_validate: false

        - name: Build the image
          ansible.builtin.import_role:
            name: image
            rolespec_validate: false

        - name: Make the twin, if there is a site's slurm.conf
          ansible.builtin.import_role:
            name: twin
            rolespec_validate: false
          vars:
            twin_image: "{{ image_built.tag }}"
            twin_is_checked: true

        - name: Apply your roles, if there are any
          ansible.builtin.import_role:
            name: provision
            rolespec_validate: false
          vars:
            provision_image: "{{ image_built.tag }}"
            provision_scenarios: "{{ preflight_variables.scenarios }}"

        - name: Start the containers
          ansible.builtin.import_role:
            name: cluster
            rolespec_validate: false
          vars:
            cluster_image: "{{ image_built.tag }}"
            cluster_scenario: "{{ preflight_variables.scenario }}"

        - name: Run the checks, scenario by scenario
          ansible.builtin.import_role:
            name: verify
            rolespec_validate: false
          vars:
            verify_scenarios: "{{ preflight_variables.scenarios }}"

      rescue:
        - name: Record why the run stopped
          ansible.builtin.import_role:
            name: report
            tasks_from: stopped
            rolespec_validate: false

      always:
        - name: Remove the lab, or keep it
          lab_claim:
            name: "{{ lab_name | default(none) }}"
            state: "{{ 'kept' if preflight_variables.keep else 'absent' }}"
          when: claimed is defined and claimed is succeeded

    - name: Give the verdict
      ansible.builtin.import_role:
        name: report
        rolespec_validate: false
