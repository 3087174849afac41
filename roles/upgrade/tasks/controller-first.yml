---
# Do not do this on a real cluster. slurmdbd is still the old one.
- name: Install the new Slurm on the controller
  lab_package:
    name: "{{ upgrade_lab }}"
    hosts: [ctl]
    image: "{{ upgrade_image }}"
    roles: "{{ upgrade_spec.roles }}"
    step: "{{ upgrade_step }}"
    state: present

- name: Stop slurmctld
  lab_service:
    name: "{{ upgrade_lab }}"
    hosts: [ctl]
    state: stopped

- name: Start the new slurmctld
  lab_service:
    name: "{{ upgrade_lab }}"
    hosts: [ctl]
    may_refuse: true
    state: started
