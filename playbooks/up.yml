---
- name: Start a lab, and leave it running
  hosts: localhost
  gather_facts: false
  roles: [guard]
  tasks:
    - name: Check the variables and the host
      ansible.builtin.import_role:
        name: preflight
        rolespec_validate: false
      vars:
        preflight_playbook: up

    - name: Claim the name
      lab_claim:
        name: "{{ lab_name | default(none) }}"
        state: kept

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

    - name: Apply your roles, if there are any
      ansible.builtin.import_role:
        name: provision
        rolespec_validate: false
      vars:
        provision_image: "{{ image_built.tag }}"
        provision_scenarios: ["{{ preflight_variables.scenario or 'plain' }}"]

    - name: Start the containers
      ansible.builtin.import_role:
        name: cluster
        rolespec_validate: false
      vars:
        cluster_image: "{{ image_built.tag }}"
        cluster_scenario: "{{ preflight_variables.scenario }}"

    - name: Leave the scenario to pytest, if that started the lab
      ansible.builtin.meta: end_play
      when: not up_applies | default(true)

    - name: Apply the scenario
      ansible.builtin.import_role:
        name: scenario
        rolespec_validate: false
      vars:
        scenario_name: "{{ preflight_variables.scenario }}"
