#!/bin/sh
# Succeeds unless a check has called prolog.fail(): then it exits 1, once for each job.
exec /usr/local/bin/lab-hook
