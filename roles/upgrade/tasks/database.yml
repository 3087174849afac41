---
# Jobs go on starting and ending meanwhile. The controller keeps their records for later.
- name: Install the new Slurm on the database host, and have it read the configuration
  lab_package:
    name: "{{ upgrade_lab }}"
    hosts: [db]
    image: "{{ upgrade_image }}"
    roles: "{{ upgrade_spec.roles }}"
    step: "{{ upgrade_step }}"
    spec: "{{ upgrade_spec }}"
    state: present

- name: Stop slurmdbd
  lab_service:
    name: "{{ upgrade_lab }}"
    hosts: [db]
    state: stopped

- name: Dump the database
  lab_snapshot:
    name: "{{ upgrade_lab }}"
    of: database
    database: "{{ upgrade_database }}"
    state: saved

- name: Let a job end meanwhile
  lab_job_end:
    name: "{{ upgrade_lab }}"
    host: db

- name: Start the new slurmdbd, and wait until it has converted the database
  lab_service:
    name: "{{ upgrade_lab }}"
    hosts: [db]
    database: "{{ upgrade_database }}"
    state: started
