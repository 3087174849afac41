---
description: A job whose Prolog fails is requeued and held, which is Slurm's default.
nodes: 2
slurm_conf:
  Prolog: /usr/local/bin/lab-hook
  PrologSlurmctld: /bin/true
  PrologFlags: [Alloc]
