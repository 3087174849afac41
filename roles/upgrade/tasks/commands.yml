---
# They go last, since no daemon understands a command that is newer than itself.
- name: Install the new Slurm on the login host
  lab_package:
    name: "{{ upgrade_lab }}"
    hosts: [login]
    image: "{{ upgrade_image }}"
    roles: "{{ upgrade_spec.roles }}"
    step: "{{ upgrade_step }}"
    state: present
