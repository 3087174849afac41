---
# The inventory is only data here. The checks reach the site through one connection of their own.
- name: Accept a site
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Read the site, run the jobs that its inventory allows, and give the verdict
      lab_accept:
