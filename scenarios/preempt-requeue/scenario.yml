---
description: Low-priority jobs give way and are requeued.
nodes: 2
slurm_conf:
  PreemptType: preempt/partition_prio
  PreemptMode: REQUEUE
partitions:
  low: {Nodes: ALL, PriorityTier: 1, Default: "YES"}
  high: {Nodes: ALL, PriorityTier: 2}
