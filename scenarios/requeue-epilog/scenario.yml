---
description: A node's Epilog fails after the job has done its work.
slurm_conf:
  Epilog: /usr/local/bin/lab-hook
