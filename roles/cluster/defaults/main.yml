---
# The image to start containers from. Empty means the one that the lab already runs.
cluster_image: ""
# The compute nodes that tasks/containers.yml leaves running.
cluster_nodes: "{{ cluster_needed.nodes }}"
