---
- name: Clear the last run's results
  lab_report:
    name: "{{ report_lab }}"
    report_dir: "{{ report_report_dir }}"
    private: "{{ report_is_private }}"
    state: cleared
