---
description: Nodes die or lose the network, and come back.
nodes: 2
slurm_conf:
  SlurmdTimeout: 10
  MessageTimeout: 5
  ReturnToService: 2
