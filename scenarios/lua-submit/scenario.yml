---
description: A site's policy in job_submit.lua.
plugins: [job_submit/lua]
slurm_conf:
  JobSubmitPlugins: lua
