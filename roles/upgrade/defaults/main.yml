---
upgrade_lab: "{{ lab_name | default(none) }}"
# The number of the upgrade, where one follows another.
upgrade_step: 1
