---
# The inventory is only data here. The checks reach the site through one connection of their own.
- name: Accept a site
  # Without a login host, the task says what the inventory lacks.
  hosts: "{{ groups.login | default('localhost', true) }}"
  gather_facts: false
  roles: [guard]
  tasks:
    - name: Read the site, run the jobs that its inventory allows, and give the verdict
      lab_accept:
      delegate_to: localhost
      run_once: true  # noqa: run-once[task]
