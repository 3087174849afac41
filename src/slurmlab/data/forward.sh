#!/bin/sh
# Runs the Slurm command of this file's name on a lab's login node. Written by slurmlab.
name=${0##*/}
folder=$(pwd -P)
case $folder/ in
  @MOUNTS@) ;;
  *)
    case $name in
      sbatch | srun | salloc)
        echo "slurmlab: $name: the lab can't see $folder. Add it to lab_mounts." >&2
        exit 125
        ;;
    esac
    folder=/
    ;;
esac

# docker would swallow the input of a caller's loop, so only those that read it get it.
input=
case $name in
  srun | salloc | sacctmgr) input=--interactive ;;
  scontrol) [ $# -gt 0 ] || input=--interactive ;;
  sbatch)
    input=--interactive
    for word; do
      case $word in
        --wrap*) input= ;;
        *) [ ! -f "$word" ] || [ "$(/usr/bin/head -c 2 "$word")" != '#!' ] || input= ;;
      esac
    done
    ;;
esac

# The environment goes along, but for what describes this host.
own='PATH|HOME|USER|LOGNAME|SHELL|HOSTNAME|PWD|OLDPWD|TMPDIR|LANG|LC_.*|LD_.*|DOCKER_.*|SLURM_CONF'
own="$own|PYTHONHOME|VIRTUAL_ENV|AWK.*|_"
variables=$(PATH=/usr/bin:/bin awk -v own="^($own)\$" 'BEGIN {
  for (name in ENVIRON) if (name ~ /^[A-Za-z_][A-Za-z0-9_]*$/ && name !~ own) print "--env=" name
}')
# shellcheck disable=SC2086
exec @DOCKER@ exec $input --user=@USER@ --workdir="$folder" --env=USER=@USER@ \
  --env=LOGNAME=@USER@ $variables @CONTAINER@ "$name" "$@"
