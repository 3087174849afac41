"""The situations, in the order in which reports list them."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from slurmlab.clients.situations import arrays, endings, outages, requeues, surroundings
from slurmlab.clients.situations.model import Situation
from slurmlab.core.errors import InputError, unknown

SITUATIONS = {
    it.name: it
    for module in (endings, requeues, arrays, surroundings, outages)
    for it in vars(module).values()
    if isinstance(it, Situation)
}


def user_of(name: str) -> str:
    """Return the name of the situation's own user."""
    return f"user{list(SITUATIONS).index(name) + 1}"


def select(patterns: Sequence[str]) -> list[Situation]:
    """Return the chosen situations.

    `success` is always among them, since it vouches for the adapter.
    """
    names = {"success"}
    for pattern in patterns or ["*"]:
        matches = {name for name in SITUATIONS if fnmatchcase(name, pattern.lower())}
        if not matches:
            raise InputError(f"lab_situations: {unknown('situation', pattern, SITUATIONS)}")
        names |= matches
    return [it for name, it in SITUATIONS.items() if name in names]
