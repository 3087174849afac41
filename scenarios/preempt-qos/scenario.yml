---
description: Jobs of one QOS push out those of another, in one partition.
slurm_conf:
  PreemptType: preempt/qos
  PreemptMode: CANCEL
  AccountingStorageEnforce: [qos]
qos:
  urgent: {Preempt: normal, Priority: 100}
accounts:
  science: {}
users:
  alice: {Account: science, QOS: "normal,urgent", DefaultQOS: normal}
