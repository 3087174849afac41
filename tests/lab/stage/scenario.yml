---
description: A lab that stands in for a production cluster.
nodes: 3
node: {CPUs: 4}
slurm_conf:
  PreemptType: preempt/partition_prio
  PreemptMode: REQUEUE
  Prolog: /usr/local/bin/lab-hook
  Epilog: /usr/local/bin/lab-hook
  PrologFlags: [Alloc]
  JobSubmitPlugins: lua
  JobCompType: jobcomp/filetxt
  JobCompLoc: /var/log/slurm/jobs.txt
  JobCompParams: password=hunter2
partitions:
  main: {Nodes: "n[1-2]", MaxTime: 2-0, Default: "YES"}
  low: {Nodes: ALL}
  high: {Nodes: ALL, PriorityTier: 2}
users:
  carol: {Account: root}
reservations:
  upkeep: {Users: "alice,bob", Nodes: n3, StartTime: now, Duration: "7-00:00:00"}
