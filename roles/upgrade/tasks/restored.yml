---
# All that happened since the backups is lost.
- name: Go back to the old packages
  ansible.builtin.import_tasks: old-packages.yml

- name: Restore the database
  lab_snapshot:
    name: "{{ upgrade_lab }}"
    of: database
    database: "{{ upgrade_database }}"
    state: restored

- name: Restore StateSaveLocation
  lab_snapshot:
    name: "{{ upgrade_lab }}"
    of: controller
    state: restored

- name: Start the old slurmdbd
  lab_service:
    name: "{{ upgrade_lab }}"
    hosts: [db]
    database: "{{ upgrade_database }}"
    state: started

- name: Start the old slurmctld
  lab_service:
    name: "{{ upgrade_lab }}"
    hosts: [ctl]
    state: started

- name: Start the old slurmd on every node
  lab_service:
    name: "{{ upgrade_lab }}"
    hosts: "{{ upgrade_nodes }}"
    state: started
