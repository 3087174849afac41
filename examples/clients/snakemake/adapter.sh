#!/bin/bash
# Snakemake exits 1 for a failed job and for a crash alike. Its log tells them apart.
set -o pipefail
if snakemake --executor slurm --jobs 2 --seconds-between-status-checks 1 2>&1 | tee log; then
  answer=succeeded
elif grep -q 'Error in rule script' log; then
  answer=failed
fi
echo "${answer-}"
