---
# pytest runs this between scenarios. It is scenario.yml without what pytest has done already:
# checking the variables and the host, claiming the name, and finding that every container runs.
- name: Switch the lab of a pytest run to lab_scenario
  hosts: localhost
  gather_facts: false
  roles: [guard]
  tasks:
    - name: Apply the scenario
      ansible.builtin.import_role:
        name: scenario
        rolespec_validate: false
