---
# What differs between releases for setting a lab up. What they should do in a check
# is in verify/expectations.yml. From cgroup_conf on, a key is the release in which a value begins.

# The values of lab_slurm, and the Debian suite that holds each. An entry may also have
# `archive: URL`, a mirror to fall back on once the usual one has dropped the suite.
packaged:
  "20.11": {suite: bullseye}
  "22.05": {suite: bookworm}
  "24.11": {suite: trixie}
  "26.05": {suite: forky}

# Each release has the next number of Slurm's protocol. After these come two releases a year.
protocols:
  {"17.02": 31, "17.11": 32, "18.08": 33, "19.05": 34, "20.02": 35, "20.11": 36, "21.08": 37,
   "22.05": 38, "23.02": 39, "23.11": 40}

# The release that brought each plugin that 20.11 does not have.
plugins:
  burst_buffer/lua: "21.08"
  switch/lua: "26.11"

# An unprivileged container can't write to cgroups, and on a cgroup v2 host slurmd would try.
cgroup_conf:
  "20.11": ""
  "21.08": CgroupPlugin=cgroup/v1
  "24.05": CgroupPlugin=disabled

# A requeued job waits until its old credential has expired: two minutes, unless shortened.
# A container that comes back may have another address, which older releases would not look up.
slurm_conf:
  "20.11":
    AuthInfo: [cred_expire=5]
    CommunicationParameters: [NoAddrCache]
  "23.11":
    AuthInfo: [cred_expire=5]
  "25.11":
    AuthInfo: [cred_expire=20]
    SchedulerParameters: [requeue_delay=0]

# Seconds within which slurmctld books a node's reply. From 23.11 it does so in batches, every two.
reply_delay:
  "20.11": 0
  "23.11": 3

# How often slurmctld's main loop sleeps between two turns. Too high a number only slows a jump.
main_loop_rests:
  "20.11": 10
  "24.11": 1

# Programs that a twin must not stub, since chance would then decide its checks, and why.
unsafe_stubs:
  "20.11":
    EpilogSlurmctld: >-
      if it ends after the nodes have cleaned up, this Slurm loses a requeued job's first attempt
      from accounting
  "22.05": {}

# From how many releases before it Slurm can be upgraded to this one.
upgrade_window:
  "17.02": 2
  "24.11": 3

# Whether `scontrol reconfigure` has each daemon start itself anew.
reconfigure_restarts:
  "20.11": false
  "23.11": true

# The keys of slurm.conf that a reconfigure does not put in force, as a regular expression.
# Before 23.11 the manual names only some, so this has every plugin that is not loaded anew.
needs_restart:
  "20.11": >-
    (?!JobSubmit|CliFilter|Preempt).*(Types?|Plugins?|Port) | AccountingStorage.* | Auth.* |
    Max(Job|Node)Count | (SelectType|Slurmd|Slurmctld)Parameters | PrologFlags
  "23.11": .*Port | Auth.* | CredType
