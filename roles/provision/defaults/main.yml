---
# These follow the lab_* variables. Null leaves the choice to the lab.
provision_lab: "{{ lab_name | default(none) }}"
provision_roles: "{{ lab_roles | default(none) }}"
provision_nodes: "{{ lab_nodes | default(none) }}"
# The scenarios that will be run, which say how many nodes are needed. Null means all.
provision_scenarios: "{{ lab_scenarios | default(none) }}"
# The image to apply them to. Empty means the one that the lab already runs.
provision_image: ""
