"""The last few seconds of each track of one class, as the page draws them."""

from collections import deque
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

TRAIL_S = 3.0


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
