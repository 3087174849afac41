"""Cleans up after Ctrl-C, SIGTERM or SIGHUP, on which Ansible would exit and skip `always:`."""

import contextlib
import os
import signal
import sys
from collections.abc import Callable

import docker.errors
import psutil

from slurmlab.cluster.variables import Variables
from slurmlab.core.clock import HOST_CLOCK, Deadline
from slurmlab.core.errors import LabError
from slurmlab.core.locks import STRAGGLER_SECONDS
from slurmlab.lab.claims import Claim

# make and timeout pass on a signal that the whole process group gets as well.
ECHO_SECONDS = 2


def on_interruption(tidy: Callable[[], str]) -> None:
    """End the running task, wait for it, call `tidy` and say its words. Then Ansible exits."""
    playbook_pid = os.getpid()
    numbers = [signal.SIGINT, signal.SIGTERM]
    # Under nohup, a hang-up must stay without effect.
    numbers += [signal.SIGHUP] if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN else []
    began: list[float] = []

    def handle(number: int, _frame: object) -> None:
        if os.getpid() != playbook_pid or (began and HOST_CLOCK.now() - began[0] > ECHO_SECONDS):
            os._exit(128 + number)
        if began:
            return
        began.append(HOST_CLOCK.now())
        _say("\nInterrupted. Cleaning up; Ctrl-C again cuts that short.")
        _end_tasks()
        try:
            _say(tidy())
        except (LabError, docker.errors.DockerException, OSError) as error:
            _say(f"Could not clean up: {error}")
        raise KeyboardInterrupt

    for number in numbers:
        signal.signal(number, handle)


def clean_up(playbook: str, variables: Variables) -> str:
    """Remove what the playbook would have removed at its end, and say what is left."""
    if playbook not in ("lab", "client", "matrix", "accept", "upgrade"):
        stays = (
            f"The lab {variables.name} may be half ready, and its jobs may have been ended. "
            "Run the same command again, or remove the lab with down.yml."
        )
        return "" if playbook == "doctor" else stays
    results = f"The outcomes so far are in {variables.report_dir}/."
    if playbook == "accept":
        return results
    claim = Claim(variables.name, os.getpid())
    if variables.keep:
        if playbook in ("lab", "upgrade"):
            claim.keep()
        return f"The containers stay, as lab_keep says, until down.yml. {results}"
    if playbook in ("lab", "upgrade") and not claim.is_kept:
        claim.remove()
    claim.remove_helpers()
    return f"This run's containers are removed. {results}"


def _end_tasks() -> None:
    """Interrupt the running tasks, and wait for them.

    Each task leads a session of its own, to which its process passes the signal on.
    """
    workers = psutil.Process().children()
    sessions = {it.pid for it in workers}
    for worker in workers:
        with contextlib.suppress(psutil.Error):
            worker.send_signal(signal.SIGINT)

    def is_busy(process: psutil.Process) -> bool:
        try:
            is_ours = process.pid in sessions or os.getsid(process.pid) in sessions
            return is_ours and process.status() != psutil.STATUS_ZOMBIE
        except (OSError, psutil.Error):
            return False

    for _ in Deadline(STRAGGLER_SECONDS):
        if not any(map(is_busy, psutil.process_iter())):
            return


def _say(text: str) -> None:
    """Write to standard error without a buffer.

    The terminal may be gone, and the signal may have come in the middle of a print.
    """
    with contextlib.suppress(OSError):
        os.write(sys.stderr.fileno(), f"{text}\n".encode())
