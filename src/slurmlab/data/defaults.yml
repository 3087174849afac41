---
# The lab relies on these, so no scenario may change them.
fixed:
  SlurmctldHost: ctl
  SlurmUser: slurm
  StateSaveLocation: /var/lib/slurm/slurmctld
  SlurmdSpoolDir: /var/lib/slurm/slurmd-%h
  SlurmctldLogFile: /var/log/slurm/slurmctld-ctl.log
  SlurmdLogFile: /var/log/slurm/slurmd-%h.log
  SlurmctldPidFile: /run/slurm/slurmctld.pid
  SlurmdPidFile: /run/slurm/slurmd.pid
  AccountingStorageHost: db
  # A link that the image has, to wherever this Slurm keeps its plugins.
  PluginDir: /etc/lab-plugins

# The first layer of settings, below the scenario and lab_slurm_conf.
slurm_conf:
  ClusterName: lab
  AccountingStorageType: accounting_storage/slurmdbd
  ProctrackType: proctrack/linuxproc
  TaskPlugin: task/none
  MpiDefault: none
  MailProg: /bin/true
  SelectType: select/cons_tres
  SelectTypeParameters: [CR_Core]
  SlurmdParameters: [config_overrides]
  ReturnToService: 2
  SchedulerParameters: [batch_sched_delay=0, sched_interval=1, bf_interval=1]

node:
  CPUs: 2
  RealMemory: 1000

partitions:
  main: {Nodes: ALL, Default: "YES"}
