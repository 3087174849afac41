"""Jobs that end while a daemon is down. Each waits for a file that bears that daemon's host."""

from slurmlab.core.shell import Shell
from slurmlab.lab.daemons import START_SECONDS

FOLDER = "/lab/endings"
# With a running controller, the job has ended only once it has left the queue.
END = """
cd {folder} && [ -e {host}.job ] || exit 0
touch {host}.go
until [ -e {host}.ended ]; do sleep 0.02; done
[ {host} != db ] || while squeue -h -j "$(cat {host}.job)" | grep -q .; do sleep 0.05; done
"""


def script(host: str, status: int) -> str:
    """Return a job's script that exits with the status once the host's daemon is down."""
    return (
        f"cd {FOLDER}; at={host}; echo $SLURM_JOB_ID >$at.job\n"
        "until [ -e $at.go ]; do read -rt 0.1 -u 9 || :; done 9<> <(:)\n"
        f"touch $at.ended; exit {status}"
    )


def prepare(root: Shell) -> None:
    root.must(f"rm -rf {FOLDER} && install -d -m 777 {FOLDER}")


def let_end(controller: Shell, host: str) -> None:
    """End the job that waits for this host's daemon to be down, if there is one."""
    controller.must(END.format(folder=FOLDER, host=host), timeout=START_SECONDS)
