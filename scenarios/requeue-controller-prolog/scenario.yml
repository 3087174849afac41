---
description: PrologSlurmctld fails, which is no node's fault.
slurm_conf:
  PrologSlurmctld: /usr/local/bin/lab-hook
