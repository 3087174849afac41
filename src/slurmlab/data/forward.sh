#!@BASH@ -p
# Runs the Slurm command of this file's name on a lab's login node. Written by slurmlab.
# The underscores keep its variables apart from those of the environment, which goes along.
_name=${0##*/}
if [[ $_name == srun || $_name == salloc ]] && [ -n "$(trap -p INT)" ]; then
  # These take a SIGINT even if their caller ignores it, as after a script's `&`. A shell can't.
  exec @WITH_SIGNALS@ "$0" "$@"
fi
_folder=$(pwd -P)
case $_folder/ in
  @MOUNTS@) ;;
  *)
    case $_name in
      sbatch | srun | salloc)
        echo "slurmlab: $_name: the lab can't see $_folder. Add it to lab_mounts, for a new lab." >&2
        exit 125
        ;;
    esac
    _folder=/
    ;;
esac

# docker would swallow the input of a caller's loop, so only those that read it get it.
_input=
case $_name in
  srun | salloc | sacctmgr) _input=--interactive ;;
  scontrol) [ $# -gt 0 ] || _input=--interactive ;;
  sbatch)
    _input=--interactive
    for _word; do
      case $_word in
        --wrap*) _input= ;;
        *) [ ! -f "$_word" ] || [ "$(/usr/bin/head -c 2 "$_word")" != '#!' ] || _input= ;;
      esac
    done
    ;;
esac

# The environment goes along, but for what describes this host.
_own='PATH|HOME|USER|LOGNAME|SHELL|HOSTNAME|PWD|OLDPWD|TMPDIR|LANG|LC_.*|LD_.*|DOCKER_.*|SLURM_CONF'
_own="$_own|PYTHONHOME|VIRTUAL_ENV|AWK.*|SHLVL|_|_SLURMLAB_DIRECT"
_variables=$(PATH=/usr/bin:/bin awk -v own="^($_own)\$" 'BEGIN {
  for (name in ENVIRON) if (name ~ /^[A-Za-z_][A-Za-z0-9_]*$/ && name !~ own) print "--env=" name
}')

# A query that ends by itself goes through a shell that is kept open, which is much quicker.
_is_query=
case $_name:${1-} in
  squeue:* | sacct:* | sinfo:* | sprio:* | sshare:* | sdiag:* | scontrol:show) _is_query=yes ;;
esac
for _word; do
  # This may be --iterate.
  case $_word in --i* | -i* | -[!-o]*i*) _is_query= ;; esac
done
if [ -n "$_is_query" ] && [ -z "${_SLURMLAB_DIRECT-}" ]; then
  exec @ASK@ "$_folder" $_variables "$0" "$@"
fi

_docker=(@DOCKER@) _container=@CONTAINER@
_options=($_input --user=@USER@ --workdir="$_folder" --env=USER=@USER@ --env=LOGNAME=@USER@ $_variables)
set -- "$_name" "$@"

@RELAY@
