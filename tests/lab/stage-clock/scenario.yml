---
description: Timers that are too long to wait for.
nodes: 2
slurm_conf:
  PriorityType: priority/multifactor
  PriorityDecayHalfLife: 1-0
  PriorityWeightFairshare: 1000
  SchedulerParameters: [bf_interval=1800]
  InactiveLimit: 600
  JobSubmitPlugins: lua
accounts:
  science: {}
users:
  alice: {Account: science}
