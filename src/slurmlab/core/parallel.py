"""The one way in which things run side by side."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def side_by_side(work: Callable[[T], R], items: Iterable[T], at_once: int) -> list[R]:
    """Return the results in the order of the items.

    Once one has failed, those that have not begun are dropped, and the others are waited for.
    """
    with ThreadPoolExecutor(max(1, at_once)) as pool:
        return list(pool.map(work, items))
