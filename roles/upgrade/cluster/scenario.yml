---
description: A cluster that allows all that a rehearsal of an upgrade carries through.
nodes: 3
slurm_conf:
  AccountingStorageEnforce: [associations, limits, qos]
  PriorityType: priority/multifactor
  PreemptType: preempt/partition_prio
  PreemptMode: CANCEL
partitions:
  main: {Nodes: "n[1-2]", Default: "YES", PreemptMode: "OFF"}
  low: {Nodes: n3, PriorityTier: 1, GraceTime: 86400}
  high: {Nodes: n3, PriorityTier: 2}
accounts:
  science: {}
users:
  alice: {Account: science}
