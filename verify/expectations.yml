---
# What Slurm should do where releases differ. Each value is keyed by the release in which it
# begins, by Slurm's changelog or the commit that is named. `defect` marks a value that is
# asserted because Slurm does it, not because it is right.

prolog_failure_without_requeue:
  "20.11":
    value: {state: COMPLETED, cancelled_by: null, exit_code: "0:0"}
    defect: a job whose Prolog fails under --no-requeue reads COMPLETED, though it never ran
  # c7d1131efd
  "20.11.5":
    value: {state: CANCELLED, cancelled_by: 0, exit_code: "0:0"}
  # 1be6da0192
  "23.11":
    value: {state: CANCELLED, cancelled_by: 0, exit_code: "0:54"}

retry_after_controller_prolog_failure:
  "20.11":
    value: requeued again
    defect: one failure of PrologSlurmctld is remembered, and the job is requeued for ever
  "20.11.8": {value: runs}

# The values for 26.11 come from its source and its own tests. They have never been run.
preempted_in_node_prolog:
  "20.11":
    value:
      while_held: RUNNING
      during_grace: [RUNNING, SIGNALING]
      kill: REQUEST_KILL_PREEMPTED
      final: PREEMPTED
  "26.11":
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
  # ad2f7a2a6c
  "21.08":
    value:
      while_held: CONFIGURING
      during_grace: [CONFIGURING]
      # Its node was never told of the job.
      kill: none
      final: CANCELLED
    defect: *recorded_as_cancelled
  "26.11":
    value:
      while_held: CONFIGURING
      during_grace: [CONFIGURING]
      kill: none
      final: PREEMPTED

sacct_prints_long_folded_rows_whole:
  "20.11":
    value: false
    defect: sacct cuts a long folded row with no mark, in spite of SLURM_BITSTR_LEN=0
  "20.11.8": {value: true}

task_cancelled_while_folded:
  "20.11":
    value: {}
    defect: an array task that is cancelled while in a folded row leaves no record

submission_when_job_submit_raises:
  "20.11":
    value: accepted
    defect: a job is accepted unchecked when job_submit.lua raises an error
  # 5015212323
  "26.05": {value: refused}

json_output:
  "20.11": {value: false}
  "21.08": {value: true}

# The traps of an upgrade are keyed by the new release. They were measured from 20.11 to 22.05,
# and from 24.11 to 26.05.
old_slurmdbd_drops_columns:
  "20.11":
    value: true
    defect: an old slurmdbd starts on a converted database, and drops the new columns with their data

new_command_on_old_controller:
  "20.11":
    value: Zero Bytes were transmitted or received|Protocol authentication error
    defect: commands that are newer than the controller blame the network or authentication

new_controller_runs_without_accounting:
  "20.11":
    value: true
    defect: a controller that is newer than slurmdbd runs jobs, and none reaches accounting

new_srun_loses_output:
  "20.11":
    value: true
    defect: the output of a step is lost where srun is newer than the node's slurmd
  # Null means that it has not been measured.
  "23.02": {value: null}
  # With some sites' settings it fails here too, which the rehearsal then reports.
  "26.05": {value: false}
  "26.11": {value: null}
