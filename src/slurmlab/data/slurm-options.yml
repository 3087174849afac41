---
# What Slurm reads from the settings in which it looks for options by name and ignores the rest.
#
# The names are those that Slurm's source compares each setting with, in the first and the last
# tag of every release from 20.11 to 26.05 and in 26.11's pre-release of August 2026. They were
# held against slurm.conf(5) of the same tags. Where the two differ, the source decides.
# Older names, which sites' files still hold, are from the manuals of 17.11 to 20.02 alone.
# switch_timeout came after that pre-release, and is from 26.11's own tests.
# To add a release, search its source for each setting's field in slurm_conf, such as sched_params.

# The newest release whose list is final. A later one may have options that are not here.
complete_until: "26.05"

# By the first and the last release that have them. `name` is a switch, `name=` takes text and
# `name=#` a whole number. Slurm finds `!name` only in this letter case.
options:
  AccountingStorageEnforce:
    20.11-: "0 1 2 all associations limits nojobs none nosteps qos safe wckeys"
  AccountingStoreFlags:
    21.08-: "job_comment job_env job_script"
    23.02-: "job_extra"
    24.05-: "no_stdio"
  AuthAltParameters:
    20.11-: "!disable_token_creation"
    20.11-20.11: "jwt_key="
    21.08-: "!jwks= !jwt_key="
    22.05-: "max_token_lifespan=#"
    23.02-: "!userclaimfield="
    26.05-: "!use_jwt_client_ids !use_jwt_client_ids_only"
  AuthInfo:
    20.11-: "!cred_expire=# !socket= !ttl=#"
    23.11-: "!disable_sack !use_client_ids"
  BcastParameters: &bcast
    20.11-23.11: "Compression= DestDir="
    21.08-: "send_libs"
    24.05-: "!Compression= !DestDir="
  CliFilterParameters:
    25.11-: "!cli_filter_lua_path="
  CommunicationParameters:
    20.11-: "block_null_hash DisableIPv4 EnableIPv6 NoCtldInAddrAny NoInAddrAny"
    20.11-23.02: "NoAddrCache"
    20.11-23.11: "CheckGhalQuiesce"
    22.05-: "block_zero_hash keepaliveinterval=# keepaliveprobes=# keepalivetime=#"
    23.02-: "getnameinfo_cache_timeout=#"
    25.05-: "host_unreach_retry_count=#"
    25.11-: "disable_http"
  DependencyParameters:
    20.11-: "disable_remote_singleton kill_invalid_depend max_depend_depth=#"
  FederationParameters:
    20.11-: "!fed_display"
  JobAcctGatherFrequency:
    20.11-: "energy=# filesystem=# network=# task=#"
  JobAcctGatherParams:
    17.11-17.11: "NoOverMemoryKill"
    20.11-: "NoShare NoShared OverMemoryKill UsePss"
    23.02-: "DisableGPUAcct"
    25.11-: "no_file_cache"
  LaunchParameters:
    17.11-18.08: "send_gids"
    20.11-: >-
      batch_step_set_cpu_freq disable_send_gids enable_nss_slurm mpir_use_nodeaddr
      !slurmstepd_memlock !slurmstepd_memlock_all !test_exec !use_interactive_step
    20.11-23.11: "!cray_net_exclusive !lustre_no_flush"
    20.11-25.05: "!mem_sort"
    23.02-: "ulimit_pam_adopt"
    25.11-: "interactive_step_set_cpu_freq"
    26.05-: "srun_exclusive_allocation"
  LicenseParameters:
    26.05-: "RemoteFuzzyMatch"
  MetricsParameters:
    26.05-: "ignore_private_data"
  MpiParams:
    20.11-: "!ports="
    24.05-: "!disable_slurm_hydra_bootstrap"
  PreemptParameters:
    23.02-: >-
      reclaim_licenses reorder_count=# send_user_signal strict_order youngest_first
    23.02-24.05: "min_exempt_priority=#"
    23.11-: "suspend_grace_time=#"
    24.11-: "!min_exempt_priority=#"
  PriorityFlags:
    20.11-: >-
      ACCRUE_ALWAYS CALCULATE_RUNNING DEPTH_OBLIVIOUS INCR_ONLY MAX_TRES NO_FAIR_TREE NO_NORMAL_ALL
      NO_NORMAL_ASSOC NO_NORMAL_PART NO_NORMAL_QOS NO_NORMAL_TRES SMALL_RELATIVE_TO_TIME
    25.05-: "MAX_TRES_GRES"
  PrivateData:
    20.11-: >-
      account accounts all event events job jobs node nodes none partition partitions reservation
      reservations usage user users
    20.11-22.05: "cloud"
  SbcastParameters: *bcast
  SchedulerParameters:
    17.11-19.05: "default_gbytes"
    17.11-20.02: "inventory_interval=#"
    18.08-18.08: "bf_ignore_newly_avail_nodes"
    20.11-: >-
      allow_zero_lic assoc_limit_stop batch_sched_delay=# bb_array_stage_cnt=# bf_busy_nodes
      bf_continue bf_hetjob_immediate bf_hetjob_prio= bf_interval=# bf_job_part_count_reserve=#
      bf_max_job_array_resv=# bf_max_job_assoc=# bf_max_job_part=# bf_max_job_start=#
      bf_max_job_test=# bf_max_job_user=# bf_max_job_user_part=# bf_max_time=# bf_min_age_reserve=#
      bf_min_prio_reserve=# bf_one_resv_per_job bf_resolution=# bf_running_job_reserve bf_window=#
      bf_window_linear=# bf_yield_interval=# bf_yield_sleep=# build_queue_timeout=#
      correspond_after_task_cnt=# default_queue_depth=# defer delay_boot= disable_hetero_steps
      disable_hetjob_steps disable_job_shrink enable_user_top Ignore_NUMA interval=#
      jobs_per_user_per_hour=# max_array_tasks=# max_rpc_cnt=# max_rpc_count=# max_sched_time=#
      max_script_size=# max_switch_wait=# no_backup_scheduling nohold_on_prolog_fail
      pack_serial_at_end partition_job_depth=# permit_job_expansion preempt_reorder_count=#
      preempt_strict_order preempt_youngest_first reduce_completing_frag salloc_wait_nodes
      sbatch_wait_nodes sched_interval=# sched_max_job_start=# sched_min_interval=# spec_cores_first
      step_retry_count=# step_retry_time=# whole_hetjob whole_pack
    20.11-20.11: "enable_hetero_steps enable_hetjob_steps"
    20.11-21.08: "kill_invalid_depend max_depend_depth=#"
    20.11-24.11: "no_env_cache requeue_setup_env_fail"
    21.08-: "bf_node_space_size=#"
    22.05-: "bf_licenses ignore_prefer_validation"
    23.02-: "defer_batch"
    23.11-: "extra_constraints max_submit_line_size=# time_min_as_soft_limit"
    23.11-25.11: "enable_job_state_cache"
    24.11-: >-
      bf_allow_magnetic_slot bf_topopt_enable bf_topopt_iterations=# ignore_constraint_validation
    25.05-: "bf_yield_rpc_cnt=# bf_yield_rpc_count=# requeue_on_resume_failure"
    25.11-: "!requeue_delay=#"
  ScronParameters:
    20.11-: "enable"
    23.02-: "explicit_scancel"
  SlurmctldParameters:
    20.11-: >-
      allow_user_triggers cloud_dns enable_configless enable_rpc_queue idle_on_node_suspend
      max_dbd_msg_action= power_save_interval=# power_save_min_interval=# preempt_send_user_signal
      reboot_from_controller user_resv_delete
    20.11-23.02: "cloud_reg_addrs"
    21.08-24.11: "node_reg_mem_percent="
    23.02-: "rl_enable validate_nodeaddr_threads=#"
    23.02-25.05: "rl_bucket_size=# rl_refill_period=# rl_refill_rate=# rl_table_size=#"
    23.11-: "disable_triggers !no_quick_restart"
    23.11-25.05: "rl_log_freq=#"
    24.05-: "!enable_stepmgr max_powered_nodes=#"
    24.11-: >-
      conmgr_connect_timeout= conmgr_max_connections=# conmgr_read_timeout= conmgr_threads=#
      conmgr_use_poll conmgr_wait_write_delay= conmgr_write_timeout=
    25.05-: "conmgr_quiesce_timeout= !node_reg_mem_percent="
    25.11-: >-
      !enable_expedited_requeue reconfig_on_restart !rl_bucket_size=# !rl_log_freq=#
      !rl_refill_period=# !rl_refill_rate=# !rl_table_size=#
    25.11-26.05: "enable_async_reply"
    26.05-: >-
      health_check_report threadpool= threadpool_preallocate=# threadpool_preserve=#
    26.11-: "switch_timeout=# workerpool_threads=#"
  SlurmdParameters:
    20.11-: "config_overrides shutdown_on_reboot"
    21.08-: "l3cache_as_socket"
    22.05-: "config_override numa_node_as_socket"
    23.02-: "allow_ecores"
    24.05-: "contain_spank"
    24.11-: >-
      conmgr_connect_timeout= conmgr_max_connections=# conmgr_read_timeout= conmgr_threads=#
      conmgr_use_poll conmgr_wait_write_delay= conmgr_write_timeout=
    25.05-: "conmgr_quiesce_timeout="
    26.11-: "workerpool_threads=#"
  SlurmrestdParameters:
    26.11-: >-
      conmgr_connect_timeout= conmgr_max_connections=# conmgr_quiesce_timeout= conmgr_read_timeout=
      conmgr_threads=# conmgr_use_poll conmgr_wait_write_delay= conmgr_write_timeout=
      workerpool_threads=#
  SlurmstepdParameters:
    26.11-: >-
      conmgr_connect_timeout= conmgr_max_connections=# conmgr_quiesce_timeout= conmgr_read_timeout=
      conmgr_threads=# conmgr_use_poll conmgr_wait_write_delay= conmgr_write_timeout=
      workerpool_threads=#
  TopologyParam:
    20.11-: "Dragonfly NoCtldInAddrAny NoInAddrAny TopoOptional"
    23.02-: "SwitchAsNodeRank"
    23.11-: "RoutePart RouteTree"
    24.11-: "TopoMaxSizeUnroll=#"
    25.11-: "BlockAsNodeRank"
  X11Parameters:
    18.08-18.08: "local_xauthority use_raw_hostname"
    20.11-: "home_xauthority"

# Keys that Slurm still takes and no longer reads, by the releases that do so.
defunct_keys:
  23.11-: ExtSensorsFreq ExtSensorsType JobCredentialPrivateKey JobCredentialPublicCertificate
  24.05-: CoreSpecPlugin PowerParameters PowerPlugin
  25.05-: GetEnvTimeout
  25.11-: AccountingStorageUser

# What is read only beside another setting. `what` is a pattern for a key or for key:option, and
# it has no effect if the value of `key` matches `is`. The value of a key that is unset is empty.
unread:
  # The main scheduler, sched/builtin or the select plugin reads the exceptions too.
  - what: SchedulerParameters:bf_(?!busy_nodes|hetjob_|licenses|max_job_test|min_|window_linear).*
    key: SchedulerType
    is: .*builtin
    when: under sched/builtin
  - what: SchedulerParameters:interval
    key: SchedulerType
    is: "|.*backfill"
    when: under sched/backfill, which reads bf_interval and sched_interval
  - what: SchedulerParameters:jobs_per_user_per_hour
    key: JobSubmitPlugins
    is: (?!.*throttle).*
    when: without throttle in JobSubmitPlugins
  - what: SlurmctldParameters:rl_(?!enable).*
    key: SlurmctldParameters
    is: (?!.*rl_enable).*
    when: without rl_enable
  - what: JobComp(Loc|Host|Port|User|Pass|Params)
    key: JobCompType
    is: "|.*none"
    when: without a JobCompType
  - what: HealthCheck(Interval|NodeState)
    key: HealthCheckProgram
    is: ""
    when: without a HealthCheckProgram
  - what: SuspendTime
    key: SuspendProgram
    is: ""
    when: without a SuspendProgram
  - what: JobAcctGatherParams
    key: JobAcctGatherType
    is: "|.*none"
    when: without a JobAcctGatherType
  - what: PreemptExemptTime|PreemptParameters:(?!suspend_grace_time).*|SchedulerParameters:preempt_.*
    key: PreemptType
    is: "|.*none"
    when: without a PreemptType
  - what: PriorityWeight.*
    key: PriorityType
    is: .*basic
    when: under priority/basic
  - what: PriorityWeight.*
    key: PriorityType
    is: ""
    releases: 20.11-23.02
    when: under priority/basic, which is this release's default
  - what: PriorityParameters
    key: PriorityType
    is: "|.*basic|.*multifactor"
    when: with Slurm's own priority plugins, none of which reads it
