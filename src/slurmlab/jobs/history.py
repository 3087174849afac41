"""What was seen during one check, and when."""

from dataclasses import dataclass
from typing import Literal, get_args

from slurmlab.core.clock import HOST_CLOCK, Clock

Kind = Literal["job", "node", "mark"]
MAX_LANES_IN_TEXT = 12


@dataclass(frozen=True)
class Event:
    """A lane's change of state or, as a mark, something that the check did."""

    at: float
    kind: Kind
    lane: str
    state: str
    detail: str = ""


class History:
    def __init__(self, clock: Clock = HOST_CLOCK) -> None:
        self._clock = clock
        self.events: list[Event] = []
        self._began = clock.now()
        self._latest: dict[str, tuple[str, str]] = {}

    @property
    def now(self) -> float:
        return round(self._clock.now() - self._began, 1)

    def see(self, kind: Kind, lane: str, state: str, detail: str = "") -> None:
        if self._latest.get(lane) != (state, detail):
            self._latest[lane] = (state, detail)
            self.events.append(Event(self.now, kind, lane, state, detail))

    def end_lane(self, lane: str) -> None:
        """End the lane of an array's folded row, once each task has a row of its own."""
        if lane in self._latest:
            self.see("job", lane, "")

    def mark(self, kind_of_act: str, detail: str) -> None:
        self.events.append(Event(self.now, "mark", "check", kind_of_act, detail))

    def text(self) -> str:
        lanes: dict[str, list[str]] = {}
        for event in sorted(self.events, key=lambda it: get_args(Kind).index(it.kind)):
            if not event.state:
                continue
            words = event.detail if event.kind == "mark" else f"{event.state} {event.detail}"
            lanes.setdefault(event.lane, []).append(f"{event.at:.1f}s {words.strip()}")
        lines = [f"  {lane}: {'   '.join(steps)}" for lane, steps in lanes.items()]
        if len(lines) > MAX_LANES_IN_TEXT:
            lines[MAX_LANES_IN_TEXT:] = [f"  and {len(lines) - MAX_LANES_IN_TEXT} more"]
        return "\n".join(lines)
