---
# This file is for a playbook's `rescue`.
- name: Stop, since the lab is not this run's to change
  ansible.builtin.fail:
    msg: "{{ ansible_failed_result.msg }}"
  when: ansible_failed_result.refused | default(false)

- name: Record why the run stopped
  lab_report:
    name: "{{ report_lab }}"
    report_dir: "{{ report_report_dir }}"
    private: "{{ report_is_private }}"
    reason: "{{ ansible_failed_result.msg }}"
    state: stopped
