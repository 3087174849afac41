---
description: cli_filter.lua sets defaults and refuses options, before the controller is asked.
plugins: [cli_filter/lua]
slurm_conf:
  CliFilterPlugins: lua
