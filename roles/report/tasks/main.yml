---
- name: Give the verdict
  lab_report:
    name: "{{ report_lab }}"
    report_dir: "{{ report_report_dir }}"
    state: judged
