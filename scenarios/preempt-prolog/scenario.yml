---
description: A job is preempted while its Prolog runs, before its script has started.
slurm_conf:
  PreemptType: preempt/partition_prio
  PreemptMode: CANCEL
  Prolog: /usr/local/bin/lab-hook
  PrologFlags: [Alloc]
  # Logs each kill that is sent to a node.
  DebugFlags: [Agent]
  SlurmctldDebug: verbose
partitions:
  low: {Nodes: ALL, PriorityTier: 1, Default: "YES"}
  graceful: {Nodes: ALL, PriorityTier: 1, GraceTime: 5}
  high: {Nodes: ALL, PriorityTier: 2}
