---
# This role has no tasks, since Ansible can skip any task. Naming it in a play loads its callback,
# which refuses to run only a part of the play, and cleans up after an interruption.
dependencies: []
