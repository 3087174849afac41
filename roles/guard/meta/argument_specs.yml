---
# This role takes no arguments. An entry point here would give it a task that validates them.
argument_specs: {}
