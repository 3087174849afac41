"""Host ranges that users wrote, such as a[01-04,09]-ib."""

import itertools
import math
import re
from collections.abc import Iterable

from ClusterShell.NodeSet import RESOLVER_NOGROUP, NodeSet
from ClusterShell.RangeSet import RangeSet

from slurmlab.core.errors import InputError

# About three times the largest machine that has been built.
MAX_NAMES = 500_000
SPAN = r"[0-9]{1,18}(?:-[0-9]{1,18})?"
# A comma or a blank ends a word, but not inside brackets.
WORD = re.compile(r"(?:[^,\s\[]++|\[[^\[\]]*+\]|\[)++")
ITEM = re.compile(rf"(?:[A-Za-z0-9_.-]|\[{SPAN}(?:,{SPAN})*\])++")


def expand(ranges: str) -> list[str]:
    """Return each name once. The names are counted against the limit before any is made."""
    patterns, total = [], 0
    for item in WORD.findall(ranges):
        if not ITEM.fullmatch(item):
            raise InputError(f"bad range {item[:60]!r}")
        patterns.append(re.split(r"[\[\]]", item))
        total += math.prod(_size(it, item) for it in patterns[-1][1::2])
        if total > MAX_NAMES:
            raise InputError(f"{item[:60]}: more than the limit of {MAX_NAMES:,} names")
    names: dict[str, None] = {}
    for parts in patterns:
        choices = (_numbers(it) if place % 2 else [it] for place, it in enumerate(parts))
        names |= dict.fromkeys(map("".join, itertools.product(*choices)))
    return list(names)


def fold(names: Iterable[str]) -> str:
    return str(NodeSet.fromlist(list(names), resolver=RESOLVER_NOGROUP))


def _size(spans: str, item: str) -> int:
    bounds = [(int(it.partition("-")[0]), int(it.rpartition("-")[2])) for it in spans.split(",")]
    if any(last < first for first, last in bounds):
        raise InputError(f"bad range {item[:60]!r}: it runs backwards")
    return sum(last - first + 1 for first, last in bounds)


def _numbers(spans: str) -> list[str]:
    """Return the numbers of some spans, padded as Slurm pads them.

    It pads to the first number's width, and so takes 08-100, which the library does not.
    """
    numbers = []
    for span in spans.split(","):
        width = len(span.partition("-")[0])
        unpadded = "-".join(str(int(bound)) for bound in span.split("-"))
        numbers += [number.zfill(width) for number in RangeSet(unpadded)]
    return numbers
