---
description: A victim is warned, and has GraceTime to save its work.
slurm_conf:
  PreemptType: preempt/partition_prio
  PreemptMode: CANCEL
  KillWait: 5
partitions:
  low: {Nodes: ALL, PriorityTier: 1, Default: "YES", GraceTime: 6}
  high: {Nodes: ALL, PriorityTier: 2}
