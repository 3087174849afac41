---
- name: Stop slurmctld and every slurmd
  lab_service:
    name: "{{ upgrade_lab }}"
    hosts: "{{ ['ctl'] + upgrade_nodes }}"
    state: stopped

- name: Stop slurmdbd
  lab_service:
    name: "{{ upgrade_lab }}"
    hosts: [db]
    state: stopped

- name: Put the old Slurm back on every host
  lab_package:
    name: "{{ upgrade_lab }}"
    hosts: "{{ ['db', 'ctl', 'login'] + upgrade_nodes }}"
    step: "{{ upgrade_step }}"
    state: absent
