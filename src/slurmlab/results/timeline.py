"""Lays a check's events out as lanes of bars. Positions are percentages of the width."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from slurmlab.poller.status import COUNTS_AS

MOST_LANES = 16
SYMBOLS = {"gate": "◆", "fault": "✖", "preemption": "▼", "command": "●"}


@dataclass(frozen=True)
class Bar:
    left: float
    width: float
    state: str
    detail: str
    at: float
    look: str


@dataclass(frozen=True)
class Mark:
    left: float
    symbol: str
    number: int
    text: str
    at: float


@dataclass(frozen=True)
class Timeline:
    lanes: dict[str, list[Bar]]
    hidden_lanes: int
    marks: list[Mark]
    ticks: list[tuple[float, float]]


def lay_out(events: list[dict[str, Any]]) -> Timeline:
    by_lane: dict[str, list[dict[str, Any]]] = {}
    for kind in ("job", "node"):
        for event in events:
            if event["kind"] == kind:
                by_lane.setdefault(event["lane"], []).append(event)
    shown = dict(list(by_lane.items())[:MOST_LANES])
    marked = [event for event in events if event["kind"] == "mark"]
    place = _places([*(event for lane in shown.values() for event in lane), *marked])

    lanes = {}
    for name, steps in shown.items():
        edges = [*(place[step["at"]] for step in steps), 100.0]
        lanes[name] = [
            Bar(left, round(right - left, 2), it["state"], it["detail"], it["at"], _look(it))
            for it, left, right in zip(steps, edges, edges[1:], strict=False)
        ]
    marks = [
        Mark(place[it["at"]], SYMBOLS.get(it["state"], "●"), number, it["detail"], it["at"])
        for number, it in enumerate(marked, 1)
    ]
    ticks: list[tuple[float, float]] = []
    for at, left in place.items():
        if not ticks or left - ticks[-1][0] > 7:
            ticks.append((left, at))
    return Timeline(lanes, len(by_lane) - len(shown), marks, ticks)


def _places(events: list[dict[str, Any]]) -> dict[float, float]:
    """Not to scale: each step gets room for its label, however brief it was."""
    times = sorted({event["at"] for event in events})
    offsets = [0.0]
    for before, after in pairwise(times):
        offsets.append(offsets[-1] + min(after - before, 4) ** 0.25)
    span = offsets[-1] + 1.5
    return {at: round(100 * offset / span, 2) for at, offset in zip(times, offsets, strict=False)}


def _look(event: dict[str, Any]) -> str:
    state = event["state"]
    if event["kind"] == "node":
        if any(flag in state for flag in ("DRAIN", "DOWN", "NOT_RESPONDING")):
            return "failed"
        return "idle" if state.startswith("IDLE") else "busy"
    return str(COUNTS_AS.get(state, "failed")).replace(" ", "-")
