---
description: A job is warned before its time limit, and ended at it.
slurm_conf:
  OverTimeLimit: 0
