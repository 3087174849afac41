---
# Running jobs go on under their old slurmstepd, unless this outlasts SlurmdTimeout.
- name: Install the new Slurm on the node
  lab_package:
    name: "{{ upgrade_lab }}"
    hosts: ["{{ upgrade_node }}"]
    image: "{{ upgrade_image }}"
    roles: "{{ upgrade_spec.roles }}"
    step: "{{ upgrade_step }}"
    state: present

- name: Stop slurmd
  lab_service:
    name: "{{ upgrade_lab }}"
    hosts: ["{{ upgrade_node }}"]
    state: stopped

- name: Let a job end meanwhile
  lab_job_end:
    name: "{{ upgrade_lab }}"
    host: "{{ upgrade_node }}"

- name: Start the new slurmd, without -c
  lab_service:
    name: "{{ upgrade_lab }}"
    hosts: ["{{ upgrade_node }}"]
    state: started
