---
description: Low-priority jobs are suspended while a higher tier needs their cores.
slurm_conf:
  PreemptType: preempt/partition_prio
  PreemptMode: SUSPEND,GANG
partitions:
  low: {Nodes: ALL, PriorityTier: 1, Default: "YES"}
  high: {Nodes: ALL, PriorityTier: 2}
