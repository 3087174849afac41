---
- name: Put edits in force on a running lab, and keep its jobs
  hosts: localhost
  gather_facts: false
  roles: [guard]
  tasks:
    # Not the whole preflight, since a lab that runs has a host that will do.
    - name: Check the variables and the scenario
      lab_variables:
        playbook: apply
      register: checked

    - name: Claim the name
      lab_claim:
        name: "{{ lab_name | default(none) }}"
        state: existing

    - name: Make the twin anew, if there is a site's slurm.conf
      ansible.builtin.import_role:
        name: twin
        rolespec_validate: false
      vars:
        twin_image: ""

    - name: Apply your roles, if there are any
      ansible.builtin.import_role:
        name: provision
        rolespec_validate: false
      vars:
        provision_scenarios: ["{{ checked.scenario or 'plain' }}"]

    - name: Apply the edits
      ansible.builtin.import_role:
        name: apply
        rolespec_validate: false
      vars:
        apply_scenario: "{{ checked.scenario }}"
