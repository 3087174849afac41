---
# These follow the lab_* variables. Null leaves the choice to the lab.
cluster_lab: "{{ lab_name | default(none) }}"
cluster_scenario: "{{ lab_scenario | default(none) }}"
cluster_nodes: "{{ lab_nodes | default(none) }}"
cluster_mounts: "{{ lab_mounts | default(none) }}"
# The image to start containers from. Empty means the one that the lab already runs.
cluster_image: ""
# The hosts that tasks/containers.yml leaves running.
cluster_hosts: "{{ cluster_needed.hosts }}"
# The volumes and the environment that they get.
cluster_compose: "{{ cluster_needed.compose }}"
