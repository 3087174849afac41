---
description: Jobs are requeued on request, and by their exit code.
slurm_conf:
  JobRequeue: 1
  RequeueExit: 42
  RequeueExitHold: 43
