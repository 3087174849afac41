---
# The kit adds a user for each situation, and a node for each that runs at once. Each node gets its
# own main-NODE, scavenge-NODE and hidden-NODE, with the settings of these.
description: Every situation's job has a node to itself, and can be steered from the cluster's side.
plugins: [job_submit/lua]
node: {CPUs: 4, RealMemory: 1000000}
slurm_conf:
  JobSubmitPlugins: lua
  PreemptType: preempt/partition_prio
  PreemptMode: REQUEUE
  Prolog: /usr/local/bin/lab-hook
  Epilog: /usr/local/bin/lab-hook
  PrologSlurmctld: /usr/local/bin/lab-hook
  EpilogSlurmctld: /usr/local/bin/lab-hook
  PrologFlags: [Alloc]
  SchedulerParameters: [nohold_on_prolog_fail]
  Licenses: solver:1
  KillWait: 5
  MessageTimeout: 10
  # A client that polls slowly must lose a job only where the situation says so.
  MinJobAge: 7200
partitions:
  main: {Nodes: ALL, Default: "YES"}
  scavenge: {Nodes: ALL, PreemptMode: CANCEL}
  hidden: {Nodes: ALL, Hidden: "YES"}
  urgent: {Nodes: ALL, PriorityTier: 2, AllowGroups: root}
