---
description: Backfill lets a short job use a gap before a large one.
nodes: 2
slurm_conf:
  SchedulerType: sched/backfill
partitions:
  main: {Nodes: "n[1-2]", Default: "YES"}
