---
description: A site without preemption, with padded names, sockets in its GRES and a slow rule.
named_nodes:
  c01: {CPUs: 4}
  c02: {CPUs: 4, Sockets: 4, Gres: "gpu:a100:2"}
slurm_conf:
  GresTypes: gpu
  RequeueExit: 40-50
  JobSubmitPlugins: lua
  MessageTimeout: 5
partitions:
  main: {Nodes: "c[01-02]", Default: "YES"}
  new: {Nodes: c02}
