---
description: {name: study, description: One step that runs the script.}
batch: {type: slurm, host: lab, bank: lab, queue: main}
study:
  - name: script
    description: Runs the script.
    run: {cmd: $SLURMLAB_SCRIPT, nodes: 1, procs: 1, walltime: "01:00:00"}
