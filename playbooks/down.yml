---
- name: Remove a lab
  hosts: localhost
  gather_facts: false
  roles: [guard]
  tasks:
    # Not the whole preflight: a full disk or a broken scenario must not keep a lab alive.
    - name: Check the variables' names
      lab_variables:
        playbook: down

    - name: Remove its containers, network and volumes
      lab_claim:
        name: "{{ lab_name | default(none) }}"
        state: absent
