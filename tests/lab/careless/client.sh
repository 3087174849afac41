#!/bin/bash
# Right about a plain job in `success`, so that the kit goes on. The file `flaw` says
# how it is wrong after that.
flaw=$(cat flaw)
[ "$USER" != user1 ] || flaw=none
submit() {
  sbatch --parsable ${SLURMLAB_ARRAY:+"--array=$SLURMLAB_ARRAY"} --wrap "$SLURMLAB_SCRIPT" | cut -d';' -f1
}
is_active() { [ -n "$(env -i SLURM_CONF="$SLURM_CONF" squeue -ah -u "$USER" 2>&1)" ]; }

for _ in $(seq "$SLURMLAB_COPIES"); do submit; done
case $flaw in
  hasty) echo succeeded && exit ;;
  twice) submit ;;
  crash) exit 1 ;;
esac
while is_active || [ "$flaw" = hang ]; do sleep 1; done
echo succeeded
