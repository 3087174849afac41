---
- name: Restart slurmctld
  ansible.builtin.service:
    name: slurmctld
    state: restarted
  become: true
