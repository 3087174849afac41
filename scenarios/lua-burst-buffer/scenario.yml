---
description: burst_buffer.lua stages data in before a job, and out after it.
plugins: [burst_buffer/lua]
slurm_conf:
  BurstBufferType: burst_buffer/lua
