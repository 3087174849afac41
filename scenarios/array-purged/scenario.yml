---
description: The controller soon forgets finished jobs, and only accounting knows them.
slurm_conf:
  MinJobAge: 8
