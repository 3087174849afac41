---
# Running jobs go on. No job is submitted or started meanwhile.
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

- name: Copy StateSaveLocation
  lab_snapshot:
    name: "{{ upgrade_lab }}"
    of: controller
    state: saved

- name: Let a job end meanwhile
  lab_job_end:
    name: "{{ upgrade_lab }}"
    host: ctl

- name: Start the new slurmctld, without -c or -i
  lab_service:
    name: "{{ upgrade_lab }}"
    hosts: [ctl]
    state: started
