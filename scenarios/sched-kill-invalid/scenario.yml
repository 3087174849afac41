---
description: A job whose dependency can never be met is cancelled.
slurm_conf:
  DependencyParameters: [kill_invalid_depend]
