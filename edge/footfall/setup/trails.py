"""The last few seconds of each track of one class, as the page draws them."""

from collections import deque
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

TRAIL_S = 3.0
LONGEST_LEAD_S = 1.0  # longer keeps a box on someone who is hidden, and lets it stray further


class Step(NamedTuple):
    """In fractions of the picture. `x` and `y` are where the person stands."""

    time_s: float
    left: float
    top: float
    width: float
    height: float
    x: float
    y: float


class Trails:
    def __init__(self) -> None:
        self._trails: dict[float, deque[Step]] = {}

    def add(self, points: Iterable[Sequence[float]], finished: Collection[int], time_s: float) -> None:
        """Add the pipeline's points, and forget what is too old by this time."""
        for track, _, *step in points:
            self._trails.setdefault(track, deque()).append(Step(*step))
        for trail in self._trails.values():
            while trail and trail[0].time_s < time_s - TRAIL_S:
                trail.popleft()
        self._trails = {track: trail for track, trail in self._trails.items() if trail and track not in finished}

    def places(self) -> list[list[tuple[float, float]]]:
        return [[(round(step.x, 3), round(step.y, 3)) for step in trail] for trail in self._trails.values()]

    def boxes_at(self, time_s: float) -> list[list[float]]:
        """Points come about half a second late, so each trail's last box is carried on at its speed to this time."""
        trails = (trail for trail in self._trails.values() if time_s - trail[-1].time_s <= LONGEST_LEAD_S)
        return [_carried_on(trail, time_s) for trail in trails]


def _carried_on(trail: Sequence[Step], time_s: float) -> list[float]:
    last = trail[-1]
    earlier = next(step for step in trail if step.time_s >= last.time_s - LONGEST_LEAD_S)
    ahead = (time_s - last.time_s) / (last.time_s - earlier.time_s) if earlier.time_s < last.time_s else 0.0
    left, top = last.left + ahead * (last.x - earlier.x), last.top + ahead * (last.y - earlier.y)
    return [round(side, 4) for side in (left, top, last.width, last.height)]
