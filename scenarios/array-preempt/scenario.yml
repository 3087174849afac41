---
description: Array tasks are preempted, and a gate in the Epilog keeps that moment in view.
slurm_conf:
  PreemptType: preempt/partition_prio
  PreemptMode: REQUEUE
  Epilog: /usr/local/bin/lab-hook
partitions:
  low: {Nodes: ALL, PriorityTier: 1, Default: "YES"}
  high: {Nodes: ALL, PriorityTier: 2}
