---
description: jobcomp.lua gets a record of every job that ends.
plugins: [jobcomp/lua]
slurm_conf:
  JobCompType: jobcomp/lua
