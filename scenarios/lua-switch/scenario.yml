---
description: switch.lua sets up a job's network. It has never run against Slurm, which gets it in 26.11.
plugins: [switch/lua]
slurm_conf:
  SwitchType: switch/lua
  SlurmctldParameters: [switch_timeout=10]
