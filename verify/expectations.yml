---
# What Slurm should do where releases differ. Each value is keyed by the release in which it
# begins, as far as the releases that the lab runs can tell. `defect` marks a value that is
# asserted because Slurm does it, not because it is right.

prolog_failure_without_requeue:
  "20.11":
    value: {state: COMPLETED, cancelled_by: null, exit_code: "0:0"}
    defect: a job whose Prolog fails under --no-requeue reads COMPLETED, though it never ran
  "22.05":
    value: {state: CANCELLED, cancelled_by: 0, exit_code: "0:0"}
  "24.11":
    value: {state: CANCELLED, cancelled_by: 0, exit_code: "0:54"}

retry_after_controller_prolog_failure:
  "20.11":
    value: requeued again
    defect: one failure of PrologSlurmctld is remembered, and the job is requeued for ever
  "22.05": {value: runs}

# The values for 26.11 come from what Slurm's own tests expect. They have never been run.
preempted_in_node_prolog:
  "20.11":
    value:
      while_held: RUNNING
      during_grace: [RUNNING, SIGNALING]
      kill: REQUEST_KILL_PREEMPTED
      final: PREEMPTED
  "26.11": &configuring_and_preempted
    value:
      while_held: CONFIGURING
      during_grace: [CONFIGURING]
      kill: REQUEST_KILL_PREEMPTED
      final: PREEMPTED

preempted_in_controller_prolog:
  "20.11":
    value:
      while_held: CONFIGURING
      during_grace: [CONFIGURING]
      kill: REQUEST_TERMINATE_JOB
      final: CANCELLED
    defect: &recorded_as_cancelled >-
      a job preempted during PrologSlurmctld is recorded as CANCELLED, not PREEMPTED
  "22.05":
    value:
      while_held: CONFIGURING
      during_grace: [CONFIGURING]
      # Its node was never told of the job.
      kill: none
      final: CANCELLED
    defect: *recorded_as_cancelled
  "26.11": *configuring_and_preempted

sacct_prints_long_folded_rows_whole:
  "20.11":
    value: false
    defect: sacct cuts a long folded row with no mark, in spite of SLURM_BITSTR_LEN=0
  "22.05": {value: true}

task_cancelled_while_folded:
  "20.11":
    value: {}
    defect: an array task that is cancelled while in a folded row leaves no record

submission_when_job_submit_raises:
  "20.11":
    value: accepted
    defect: a job is accepted unchecked when job_submit.lua raises an error
  "26.05": {value: refused}

json_output:
  "20.11": {value: false}
  "21.08": {value: true}
