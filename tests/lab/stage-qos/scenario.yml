---
description: A site that hides other people's jobs, preempts by QOS and enforces its limits.
nodes: 4
gpus: 1
node: {CPUs: 4}
slurm_conf:
  PrivateData: [jobs, usage, users]
  PreemptType: preempt/qos
  PreemptMode: REQUEUE
  AccountingStorageEnforce: [associations, limits, qos]
  AccountingStorageTRES: gres/gpu
  JobSubmitPlugins: lua
partitions:
  main: {Nodes: ALL, MaxTime: 2-0, Default: "YES"}
  gpu: {Nodes: n2}
qos:
  scavenger: {Priority: 1}
  normal: {Priority: 10}
  urgent: {Priority: 100, Preempt: scavenger, MaxWall: "1:00:00"}
  single: {MaxSubmitJobs: 1}
accounts:
  science: {QOS: "normal,scavenger,urgent,single", DefaultQOS: normal}
users:
  alice: {Account: science}
  bob: {Account: science}
  carol: {Account: science}
reservations:
  upkeep: {Users: alice, Nodes: "n[3-4]", StartTime: now, Duration: "7-00:00:00"}
