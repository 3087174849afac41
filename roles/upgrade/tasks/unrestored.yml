---
# Do not do this on a real cluster. The checks show what it does to the database.
- name: Go back to the old packages
  ansible.builtin.import_tasks: old-packages.yml

- name: Start the old slurmdbd on the converted database
  lab_service:
    name: "{{ upgrade_lab }}"
    hosts: [db]
    database: "{{ upgrade_database }}"
    may_refuse: true
    state: started

- name: Start the old slurmctld on the new state
  lab_service:
    name: "{{ upgrade_lab }}"
    hosts: [ctl]
    may_refuse: true
    state: started
