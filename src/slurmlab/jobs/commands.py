"""Runs Slurm's commands as one user, and tells a refusal from silence."""

import re
import shlex
from collections.abc import Mapping

from slurmlab.core.errors import CheckFailed, LabError
from slurmlab.core.shell import DEFAULT_TIMEOUT, Completed, Shell
from slurmlab.slurm.records import (
    ACCOUNTING_FIELDS,
    Attempt,
    JobRecord,
    NodeRecord,
    parse_config,
)

# Times as numbers, and array ranges uncut. Only for output that is parsed here:
# that time format breaks `sacct --json` on 22.05.
PARSABLE = "SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0"
TIMED_OUT = "Socket timed out"
SILENCE = re.compile(
    rf"Unable to contact slurm controller|{TIMED_OUT}|Connection refused|Zero Bytes"
    r"|Problem talking to the database|Munge encode failed|Protocol authentication error"
    r"|Connection reset by peer|in standby mode|Resource temporarily unavailable"
)


class Unanswered(LabError):
    """A daemon did not answer, which says nothing about the question."""


def option_words(options: Mapping[str, object]) -> list[str]:
    """Return sbatch's words for these options.

    `time_min=5` is --time-min=5, `hold=True` is --hold, and `requeue=False` is --no-requeue.
    """
    words = []
    for key, value in options.items():
        name = key.replace("_", "-")
        if value is True:
            words.append(f"--{name}")
        elif value is False and name == "requeue":
            words.append("--no-requeue")
        elif isinstance(value, list | tuple | range):
            words.append(f"--{name}={','.join(map(str, value))}")
        elif value is not None and value is not False:
            words.append(f"--{name}={value}")
    return words


class Commands:
    def __init__(self, shell: Shell) -> None:
        self.shell = shell

    def run(self, *words: object, timeout: float = DEFAULT_TIMEOUT) -> Completed:
        """Run any command, and return its result whatever its status."""
        return self.shell.run(list(map(str, words)), timeout=timeout)

    def ask(self, *words: object) -> Completed:
        """Run a command that Slurm may accept or refuse. If a daemon is silent, it raises."""
        return require_answer(self.run(*words), shlex.join(map(str, words)))

    def must(self, *words: object) -> str:
        """Run a command that Slurm should accept, and return its output."""
        return accepted(self.run(*words), shlex.join(map(str, words)))

    def control(self, job_id: int, *words: object) -> None:
        """Run a command that changes a job."""
        self.must(*words)

    def test_only(self, words: list[str]) -> Completed:
        """Ask sbatch what it would do with a job. The answer is on its standard error."""
        return self.ask("sbatch", "--test-only", *words, "--wrap=true")

    def _query(self, command: str) -> str:
        return accepted(self.shell.run_short(f"{PARSABLE} {command}"), command)

    def job_records(self) -> list[JobRecord]:
        return JobRecord.parse_all(self._query("scontrol --all show job"))

    def node_records(self) -> list[NodeRecord]:
        return NodeRecord.parse_all(self._query("scontrol --all show node"))

    def attempts(self, job_id: int) -> list[Attempt]:
        sacct = f"sacct --duplicates --allocations --noheader --parsable2 --jobs={job_id:d}"
        return Attempt.parse_all(
            self._query(f"{sacct} --format={ACCOUNTING_FIELDS}{self._sacct_options()}")
        )

    def _sacct_options(self) -> str:
        """Return the options that keep other jobs of the same id out. A lab has no such jobs."""
        return ""

    def config(self) -> dict[str, str]:
        return parse_config(self.must("scontrol", "show", "config"))


def require_answer(done: Completed, what: str) -> Completed:
    if not done.ok and SILENCE.search(done.output):
        raise Unanswered(f"{what} got no answer: {done.output}")
    return done


def accepted(done: Completed, what: str) -> str:
    if not require_answer(done, what).ok:
        raise CheckFailed(f"{what} failed with status {done.status}: {done.output}")
    return done.stdout
