"""Refuses the slips in a check that would otherwise pass for an answer from Slurm."""

import re
from collections.abc import Iterator, Sequence
from typing import TypeVar

from slurmlab.core.errors import InputError
from slurmlab.core.shell import COMMAND_NOT_FOUND, Completed

T = TypeVar("T")
CANNOT_EXECUTE = 126
# Their status and their errors are those of the job that they run.
LAUNCHERS = ("salloc", "sbatch", "srun")
# A shell found no such command, perhaps inside a pipeline, or options came as one word.
NEVER_RAN = re.compile(r"(?m)^\S*sh: .*: (command )?not found$|invalid option -- ' '")
# How a command says that it can't read its words. No rule of the cluster has then seen them.
MISUSE = re.compile(
    r'Try "\w+ --help"|: ([uU]nrecognized|invalid) option|error: (Invalid --[\w-]+ '
    r"(specification|argument)|Invalid numeric value|Invalid directive found"
    r"|.* is not a valid node count|Invalid field requested)"
    r"|invalid (keyword|entity):|too (few|many) arguments for|Unknown (option|condition):"
)
# A site's own rule may refuse in the same words, and then one of these follows.
RULING = re.compile(r"Batch job submission failed|allocation failure|cli_filter")


class Misread(Completed):
    """A command that could not read its arguments. A check may expect that, but not an answer."""

    @property
    def output(self) -> str:
        return self.stderr.strip()

    def __getattribute__(self, name: str) -> object:
        if name == "stdout":
            raise InputError(f"{self.command} can't read its arguments: {self.output}")
        return super().__getattribute__(name)

    def __repr__(self) -> str:
        return f"Misread({self.command!r}, status={self.status})"


def require_ran(done: Completed, words: Sequence[object]) -> Completed:
    is_missing = done.status in (CANNOT_EXECUTE, COMMAND_NOT_FOUND) and done.stderr
    if words[0] not in LAUNCHERS and (is_missing or NEVER_RAN.search(done.stderr)):
        raise InputError(
            f"could not run {done.command}: {done.stderr.strip()}\n"
            'Give a command that exists, with one argument for each word: "sinfo", "-h".'
        )
    return Misread(**vars(done)) if _is_misuse(done) else done


def _is_misuse(done: Completed) -> bool:
    return not done.ok and bool(MISUSE.search(done.stderr)) and not RULING.search(done.stderr)


def require_legible(done: Completed, command: object) -> Completed:
    if _is_misuse(done):
        raise InputError(f"{command} can't read its arguments: {done.stderr.strip()}")
    return done


def require_evaluated(value: T) -> T:
    """Return a condition's value, unless it is of a kind that is true whatever Slurm does."""
    if callable(value):
        name = getattr(value, "__name__", "a function")
        raise InputError(f"the condition returns {name} without calling it. Add the brackets.")
    if isinstance(value, Iterator):
        raise InputError("the condition returns an iterator. Put any(), all() or list() around it.")
    return value
