---
description: Limits of accounts and QOS keep jobs pending, each with its own reason.
slurm_conf:
  AccountingStorageEnforce: [associations, limits, qos]
qos:
  single: {MaxJobsPerUser: 1}
  brief: {MaxWall: "00:05:00"}
accounts:
  science: {}
  trial: {GrpJobs: 1}
users:
  alice: {Account: "science,trial", DefaultAccount: science, QOS: "normal,single,brief"}
  carol: {Account: trial}
