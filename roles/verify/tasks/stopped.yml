---
# For a playbook's `rescue`.
- name: Stop, since the lab is not this run's to change
  ansible.builtin.fail:
    msg: "{{ ansible_failed_result.msg }}"
  when: ansible_failed_result.refused | default(false)

- name: Record why the run stopped
  lab_report:
    step: stopped
    because: "{{ ansible_failed_result.msg }}"
