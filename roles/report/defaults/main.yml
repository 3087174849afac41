---
# These follow the lab_* variables. Null leaves the choice to the lab.
report_lab: "{{ lab_name | default(none) }}"
report_report_dir: "{{ lab_report_dir | default(none) }}"
# Whether only this user may read the results, as those of a twin need.
report_is_private: "{{ lab_site_conf is defined }}"
