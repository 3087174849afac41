---
description: A higher tier cancels a lower one, but not its equal and not an exempt partition.
slurm_conf:
  PreemptType: preempt/partition_prio
  PreemptMode: CANCEL
partitions:
  low: {Nodes: ALL, PriorityTier: 1, Default: "YES"}
  peer: {Nodes: ALL, PriorityTier: 1}
  protected: {Nodes: ALL, PriorityTier: 1, PreemptMode: "OFF"}
  high: {Nodes: ALL, PriorityTier: 2}
