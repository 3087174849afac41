---
description: A twin of a real site. twin.json lists how it differs.
slurm_conf:
  ReturnToService: null
  SchedulerParameters: null
  SelectType: select/cons_tres
  SelectTypeParameters: null
  ClusterName: heron
  AccountingStorageType: accounting_storage/slurmdbd
  Prolog: /usr/local/bin/lab-hook
named_nodes:
  egg1:
    CPUs: '4'
    RealMemory: '4000'
  egg2:
    CPUs: '4'
    RealMemory: '4000'
partitions:
  repair:
    Nodes: egg1,egg2
    Hidden: 'YES'
    AllowQos: keeper
  flock:
    Nodes: egg1,egg2
    AllowQos: keeper,daily
qos:
  keeper: {}
  daily: {}
ready_job:
- --partition=repair
- --time=10
- --qos=keeper
