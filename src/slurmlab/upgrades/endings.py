"""Jobs that end while a daemon is down. Each waits for a file that bears that daemon's host."""

from slurmlab.core.shell import Shell
from slurmlab.lab.daemons import START_SECONDS

FOLDER = "/lab/endings"
# The script holds a lock for as long as it lives. With a running controller, the job has ended
# only once it has left the queue.
END = """
cd {folder} && [ -e {host}.job ] || exit 0
touch {host}.go
flock {host}.job true
[ {host} != db ] || while squeue -h -j "$(cat {host}.job)" | grep -q .; do sleep 0.05; done
"""


def script(host: str, status: int) -> str:
    """Return a job's script that exits with the status once the host's daemon is down."""
    return (
        f"cd {FOLDER}; at={host}; exec 8>$at.job; flock 8; echo $SLURM_JOB_ID >&8\n"
        "until [ -e $at.go ]; do read -rt 0.1 -u 9 || :; done 9<> <(:)\n"
        f"exit {status}"
    )


def prepare(root: Shell) -> None:
    root.must(f"rm -rf {FOLDER} && install -d -m 777 {FOLDER}")


def let_end(controller: Shell, host: str) -> None:
    """End the job that waits for this host's daemon to be down, if there is one."""
    controller.must(END.format(folder=FOLDER, host=host), timeout=START_SECONDS)
