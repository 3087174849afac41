---
# What a twin does not take from a site's slurm.conf. Each entry is a pattern for whole keys, in any
# letter case. The first match holds. Programs and submission plugins are in twins/scrub.py.

settings:
  - keys: >-
      Slurmctld(Host|Addr)|Control(Machine|Addr)|Backup(Controller|Addr)
      |AccountingStorage(Backup|External)?Host|MailDomain|FederationParameters|FrontendName
      |CommunicationParameters|TreeWidth|RoutePlugin
    how: replaced
    reason: the twin knows no host but its own containers
  - keys: >-
      Auth.*|CredType|CryptoType|TLS.*|Cert.*|.*HttpAuth.*|JobCredential.*|HashPlugin|UsePAM
      |AccountingStorage(Pass.*|User|Loc|Parameters)
    how: replaced
    reason: the twin has its own munge key and database
  - keys: >-
      .*Port|SrunPortRange|Slurmd?User|.*(Log|Pid)File|StateSaveLocation|SlurmdSpoolDir|PluginDir
      |TmpFS|.*SyslogDebug|SlurmSchedLogLevel|LogTimeFormat
    how: replaced
    reason: the lab has its own paths, ports, logs and identities
  - keys: JobComp.*|Metrics.*
    how: dropped
    reason: it sends records out of the cluster
  - keys: >-
      ProctrackType|TaskPlugin(Param)?|JobContainerType|NamespaceType|AcctGather.*
      |ExtSensors.*|CoreSpecPlugin|[CG]puFreq.*|SwitchType|SwitchParameters|NodeFeaturesPlugins
      |Power(Plugin|Parameters)|SlurmdParameters|X11Parameters|PropagateResourceLimits.*
    how: replaced
    reason: a container has no cgroups or hardware of its own
  - keys: >-
      PlugStackConfig|SlurmctldPlugstack|PrEp(Plugins|Parameters)|BurstBufferType
      |PrioritySiteFactor.*
    how: dropped
    reason: it loads the site's own code
  - keys: Suspend(Time|Rate|Timeout|Exc.*)|Resume(Rate|Timeout)|DownNodes|MaxNodeCount|PowerAction
    how: dropped
    reason: every node of a twin is on, and in service

nodes:
  - keys: NodeAddr|NodeHostname|BcastAddr|Port
    how: replaced
    reason: a node's address is the lab's name for its container
  - keys: State|Reason
    how: dropped
    reason: every node of a twin is on, and in service
  - keys: Comment|Extra
    how: dropped
    reason: it is free text
  - keys: CpuSpecList|CoreSpecCount|MemSpecLimit|CpuBind|RestrictedCoresPerGPU|Topology|Parameters
    how: dropped
    reason: a container has no cgroups or hardware of its own

partitions:
  - keys: AllocNodes
    how: dropped
    reason: the twin has none of the site's hosts
  - keys: Suspend(Time|Timeout)|ResumeTimeout|PowerDownOnIdle
    how: dropped
    reason: every node of a twin is on, and in service
  - keys: CpuBind|Topology
    how: dropped
    reason: a container has no cgroups or hardware of its own

# Options within a list, as KEY:OPTION.
options:
  - keys: PrologFlags:(Contain|X11|RunInJob)|SlurmctldParameters:enable_stepmgr|MpiDefault:(pmix|cray).*
    how: dropped
    reason: a container has no cgroups, and the image has no such library
  - keys: SlurmctldParameters:(cloud_.*|idle_on_node_suspend|power_save.*|enable_configless)
    how: dropped
    reason: every node of a twin is on, and has its configuration and address from the lab
  - keys: JobAcctGatherParams:UsePss
    how: dropped
    reason: a container may not read another user's memory map, so RSS is gathered
  - keys: AccountingStorageEnforce:wckeys
    how: dropped
    reason: the twin has no WCKeys

# Of the keys above, those whose values name no host and hold no secret. slurmctld still reads each
# as written. Any other key that is left out is put to it with a made-up value.
read_as_written: >-
  CommunicationParameters|TreeWidth|CryptoType|UsePAM|(Slurmctld|Slurmd|AccountingStorage)Port
  |SrunPortRange|Slurm(ctl)?dSyslogDebug|SlurmSchedLogLevel|LogTimeFormat|TaskPluginParam
  |AcctGatherNodeFreq|[CG]puFreq.*|SlurmdParameters|X11Parameters|PropagateResourceLimits(Except)?
  |Suspend(Time|Rate|Timeout|ExcStates)|Resume(Rate|Timeout)|MaxNodeCount|PowerDownOnIdle
  |CpuSpecList|CoreSpecCount|MemSpecLimit|CpuBind|RestrictedCoresPerGPU

# These are read as written too, and name plugins of this type. The daemons are started on each
# plugin that the image does not have, unless it is one of `in_other_builds`.
plugin_types:
  AccountingStorageType: accounting_storage
  AcctGatherEnergyType: acct_gather_energy
  AcctGatherFilesystemType: acct_gather_filesystem
  AcctGatherInfinibandType: acct_gather_interconnect
  AcctGatherInterconnectType: acct_gather_interconnect
  AcctGatherProfileType: acct_gather_profile
  AuthAltTypes: auth
  AuthType: auth
  BurstBufferType: burst_buffer
  CertgenType: certgen
  CertmgrType: certmgr
  CoreSpecPlugin: core_spec
  CredType: cred
  ExtSensorsType: ext_sensors
  HashPlugin: hash
  JobAcctGatherType: jobacct_gather
  JobCompType: jobcomp
  JobContainerType: job_container
  MetricsType: metrics
  MpiDefault: mpi
  NamespaceType: namespace
  NodeFeaturesPlugins: node_features
  PowerPlugin: power
  ProctrackType: proctrack
  RoutePlugin: route
  SwitchType: switch
  TaskPlugin: task
  TLSType: tls
  TopologyPlugin: topology

# Plugins that Slurm has, but that a build may lack or keep under another name. Each pattern has
# the first release that has the plugin, and the first that does not.
in_other_builds:
  (?!proctrack).*/none: ["20.11"]
  acct_gather_(energy/(ipmi|xcc)|(infiniband|interconnect)/ofed|profile/(hdf5|influxdb)): ["20.11"]
  auth/jwt|burst_buffer/datawarp|jobcomp/(elasticsearch|lua|mysql)|mpi/pmix(_v[1-6])?: ["20.11"]
  acct_gather_energy/rsmi: ["20.11", "22.05"]
  .*/cray_aries|ext_sensors/rrd|job_container/cncu: ["20.11", "24.05"]
  burst_buffer/lua: ["21.08"]
  switch/hpe_slingshot: ["22.05"]
  jobcomp/kafka: ["23.02"]
  auth/slurm|cred/slurm: ["23.11"]
  tls/s2n: ["24.05"]
  job_container/tmpfs: ["25.11"]
