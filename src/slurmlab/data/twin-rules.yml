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
    reason: the twin has its own munge key and database, and shortens the wait before a requeue
  - keys: >-
      .*Port|SrunPortRange|Slurmd?User|.*(Log|Pid)File|StateSaveLocation|SlurmdSpoolDir|PluginDir
      |TmpFS|.*SyslogDebug|SlurmSchedLogLevel|LogTimeFormat
    how: replaced
    reason: the lab has its own paths, ports, logs and identities
  - keys: JobComp.*|Metrics.*
    how: dropped
    reason: it sends records out of the cluster
  - keys: >-
      ProctrackType|TaskPlugin(Param)?|JobAcctGather.*|JobContainerType|NamespaceType|AcctGather.*
      |ExtSensors.*|CoreSpecPlugin|[CG]puFreq.*|SwitchType|SwitchParameters|NodeFeaturesPlugins
      |Power(Plugin|Parameters)|SlurmdParameters|X11Parameters|PropagateResourceLimits.*
    how: replaced
    reason: a container has no cgroups or hardware of its own
  - keys: >-
      PlugStackConfig|SlurmctldPlugstack|PrEp(Plugins|Parameters)|BurstBufferType
      |PrioritySiteFactor.*
    how: dropped
    reason: it loads the site's own code
  - keys: Suspend(Time|Rate|Timeout|Exc.*)|Resume(Rate|Timeout)|DownNodes|MaxNodeCount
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
  - keys: AllowGroups|AllocNodes
    how: dropped
    reason: the twin has none of the site's groups and hosts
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
  - keys: AccountingStorageEnforce:wckeys
    how: dropped
    reason: the twin has no WCKeys
