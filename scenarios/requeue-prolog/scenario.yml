---
description: A job whose Prolog fails is requeued, and not held.
nodes: 2
slurm_conf:
  Prolog: prolog.sh
  # With one, a remembered first failure could leave the retry CONFIGURING for ever.
  PrologSlurmctld: /bin/true
  PrologFlags: [Alloc]
  SchedulerParameters: [nohold_on_prolog_fail]
