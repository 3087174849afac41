---
- name: Install the prolog, which gives each job a scratch folder
  ansible.builtin.copy:
    src: prolog.sh
    dest: /usr/local/sbin/job-prolog
    mode: "0755"
  become: true
  when: "'compute' in group_names"

- name: Install the rules for new jobs
  ansible.builtin.template:
    src: job_submit.lua.j2
    dest: /etc/slurm/job_submit.lua
    mode: "0644"
  become: true
  when: "'controller' in group_names"

- name: Turn both on
  ansible.builtin.lineinfile:
    path: /etc/slurm/slurm.conf
    regexp: ^{{ item.key }}=
    line: "{{ item.key }}={{ item.value }}"
  loop: "{{ {'Prolog': '/usr/local/sbin/job-prolog', 'JobSubmitPlugins': 'lua'} | dict2items }}"
  become: true
  when: "'controller' in group_names"
  notify: Restart slurmctld
