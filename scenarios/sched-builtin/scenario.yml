---
description: The builtin scheduler keeps strictly to the order of the queue.
nodes: 2
slurm_conf:
  SchedulerType: sched/builtin
partitions:
  main: {Nodes: "n[1-2]", Default: "YES"}
