---
# What Slurm should do where releases differ. Each value is keyed by the release in which it
# begins, as far as the releases that the lab runs can tell. `defect` marks a value that is
# asserted because Slurm does it, not because it is right.

exit_code_after_prolog_failure_without_requeue:
  "20.11": {value: "0:0"}
  "26.05": {value: "0:54"}
