#!/bin/sh
/usr/bin/install -d -m 700 -o "$SLURM_JOB_UID" "/var/tmp/job-$SLURM_JOB_ID"
