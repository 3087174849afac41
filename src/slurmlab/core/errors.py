"""The kinds of trouble. Which one is raised decides a check's outcome."""

import contextlib
import difflib
from collections.abc import Collection, Iterable, Iterator


class LabError(Exception):
    """The lab or its host kept us from going on. A check that meets one is inconclusive."""


class InputError(LabError):
    """A mistake in a user's file or variable."""


class Refused(LabError):
    """The lab is someone else's to change, so nothing was changed."""


class CheckFailed(AssertionError):
    """Slurm was seen to do something other than what the check expects."""


class SideEffect(CheckFailed):
    """Something went wrong beside what the check asserts. It fails the check at any stage."""


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Return a message for a name that does not exist, with the nearest one that does."""
    names = sorted(known)
    nearest = nearest_name(name, names)
    hint = f"Did you mean {nearest}?" if nearest else f"Known: {', '.join(names)}."
    return f"unknown {what} {name!r}. {hint}"


def nearest_name(name: str, known: Iterable[str]) -> str | None:
    spellings = {candidate.lower(): candidate for candidate in known}
    matches = difflib.get_close_matches(name.lower(), spellings, n=1, cutoff=0.7)
    return spellings[matches[0]] if matches else None


@contextlib.contextmanager
def blaming_typos(what: str, names: Iterable[str], known: Collection[str]) -> Iterator[None]:
    """Turn a failed wait into a mistake of the check, if it waited for a name that is unknown.

    Names are not checked beforehand, since a later Slurm may have some that are not known here.
    """
    try:
        yield
    except CheckFailed:
        for name in names:
            if name not in known:
                raise InputError(unknown(what, name, known)) from None
        raise
