"""Lays a check's events out as lanes of bars. Positions are percentages of the width."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from slurmlab.poller.status import COUNTS_AS

Placed = tuple[float, dict[str, Any]]

MAX_LANES = 16
SYMBOLS = {
    "gate": "◆",
    "fault": "✖",
    "preemption": "▼",
    "command": "●",
    "clock": "»",
    "stage": "▶",
    "change": "✎",
}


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


@dataclass(frozen=True)
class Timeline:
    lanes: dict[str, list[Bar]]
    hidden_lanes: int
    marks: list[Mark]
    ticks: list[tuple[float, float]]


def lay_out(events: list[dict[str, Any]], max_lanes: int = MAX_LANES) -> Timeline:
    names = [it["lane"] for kind in ("job", "node") for it in events if it["kind"] == kind]
    all_lanes = list(dict.fromkeys(names))
    steps: dict[str, list[Placed]] = {name: [] for name in all_lanes[:max_lanes]}
    placed = _place([it for it in events if it["kind"] == "mark" or it["lane"] in steps])

    marks: list[Mark] = []
    ticks: list[tuple[float, float]] = []
    for left, event in placed:
        if event["kind"] == "mark":
            symbol = SYMBOLS.get(event["state"], "●")
            marks.append(Mark(left, symbol, len(marks) + 1, event["detail"]))
        else:
            steps[event["lane"]].append((left, event))
        if not ticks or left - ticks[-1][0] > 7:
            ticks.append((left, event["at"]))
    lanes = {name: _bars(lane) for name, lane in steps.items()}
    return Timeline(lanes, len(all_lanes) - len(lanes), marks, ticks)


def _place(events: list[dict[str, Any]]) -> list[Placed]:
    """Lay the steps out. They are not to scale, so that each has room for its label."""
    offsets = [0.0]
    for before, after in pairwise(events):
        gap = min(max(after["at"] - before["at"], 0), 4) ** 0.25
        is_crowded = before["kind"] == after["kind"] == "mark" or before["lane"] == after["lane"]
        offsets.append(offsets[-1] + max(gap, 0.4 * is_crowded))
    span = offsets[-1] + 1.2
    return [(round(100 * at / span, 2), it) for at, it in zip(offsets, events, strict=False)]


def _bars(steps: list[Placed]) -> list[Bar]:
    rights = [*(left for left, _ in steps[1:]), 100.0]
    return [
        Bar(left, round(right - left, 2), it["state"], it["detail"], it["at"], _look(it))
        for (left, it), right in zip(steps, rights, strict=True)
        if it["state"]
    ]


def _look(event: dict[str, Any]) -> str:
    state = event["state"]
    if event["kind"] == "node":
        if any(flag in state for flag in ("DRAIN", "DOWN", "NOT_RESPONDING")):
            return "failed"
        return "idle" if state.startswith("IDLE") else "busy"
    return str(COUNTS_AS.get(state, "failed")).replace(" ", "-")
