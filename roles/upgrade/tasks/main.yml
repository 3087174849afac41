---
# The runbook, in Slurm's own order. Each run of this role carries out one stage.
- name: Upgrade slurmdbd
  ansible.builtin.include_tasks: database.yml
  when: upgrade_stage == 'database'

- name: Upgrade slurmctld
  ansible.builtin.include_tasks: controller.yml
  when: upgrade_stage == 'controller'

- name: Upgrade slurmd on one node first, and then on each of the others
  ansible.builtin.include_tasks: node.yml
  loop: "{{ upgrade_nodes[:1] if upgrade_stage == 'first-node' else upgrade_nodes[1:] }}"
  loop_control: {loop_var: upgrade_node}
  when: upgrade_stage in ['first-node', 'nodes']

- name: Upgrade the commands, which is a trap if it is done first
  ansible.builtin.include_tasks: commands.yml
  when: upgrade_stage in ['commands', 'commands-first']

- name: Go back without the backups, which is a trap
  ansible.builtin.include_tasks: unrestored.yml
  when: upgrade_stage == 'unrestored'

- name: Go back, and restore the backups
  ansible.builtin.include_tasks: restored.yml
  when: upgrade_stage == 'restored'

- name: Upgrade slurmctld before slurmdbd, which is a trap
  ansible.builtin.include_tasks: controller-first.yml
  when: upgrade_stage == 'controller-first'
