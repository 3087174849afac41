---
description: A job can't be preempted in its first seconds.
slurm_conf:
  PreemptType: preempt/partition_prio
  PreemptMode: CANCEL
  PreemptExemptTime: "00:00:12"
partitions:
  low: {Nodes: ALL, PriorityTier: 1, Default: "YES"}
  high: {Nodes: ALL, PriorityTier: 2}
