---
- name: Switch a running lab to lab_scenario
  hosts: localhost
  gather_facts: false
  roles: [guard]
  tasks:
    - name: Check the variables and the host
      ansible.builtin.import_role:
        name: preflight
        rolespec_validate: false
      vars:
        preflight_playbook: scenario

    - name: Claim the name
      lab_claim:
        name: "{{ lab_name | default(none) }}"
        state: existing

    - name: Bring back containers that have stopped
      ansible.builtin.import_role:
        name: cluster
        rolespec_validate: false

    - name: Apply your roles, if there are any
      ansible.builtin.import_role:
        name: provision
        rolespec_validate: false
      vars:
        provision_scenarios: ["{{ preflight_variables.scenario or 'plain' }}"]

    - name: Apply the scenario
      ansible.builtin.import_role:
        name: scenario
        rolespec_validate: false
