"""The counting rule.

A person's position is the middle of the bottom edge of their box, clamped to the picture. They cross when they go
from beyond a dead band on one side of a line to beyond it on the other, passing between its ends.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from footfall.arrays import Doubles
from footfall.frame import Size
from footfall.geometry import Line
from footfall.jit import inlined, kernel
from footfall.tracking.paths import BOX, ID, TIME
from footfall.tracking.pool import MOST_TRACKS
from footfall.tracking.tracker import Paths

DEAD_BAND = 0.15  # of the person's height; wider ignores more dithering, and misses those who barely cross
EDGE_SHARE = 0.5  # the band takes at most this much of the room between a line and the picture's edge
END_MARGIN_PX = 0.5

# What is remembered of one track at one line. Offsets are across the line, and places along it.
PASSAGE = np.dtype([(name, np.float64) for name in ("side", "offset", "place", "time_s", "met_place", "met_time_s")])


class Crossing(NamedTuple):
    line: str
    direction: Literal["in", "out"]
    time_s: float
    track: int


class LineCounter:
    def __init__(self, lines: Sequence[Line], size: Size) -> None:
        self._names, self._size = [line.name for line in lines], size
        ends = np.array([(line.start, line.end) for line in lines]).reshape(-1, 2, 2) * size
        spans = ends[:, 1] - ends[:, 0]
        lengths = np.hypot(*spans.T)[:, None]
        self._lines = np.hstack([ends[:, 0], spans / lengths, lengths])
        self._ids = np.zeros(MOST_TRACKS, np.int64)
        self._passages = np.zeros((MOST_TRACKS, len(lines)), PASSAGE)

    def count(self, paths: Paths) -> list[Crossing]:
        found = _follow(self._lines, *self._size, self._ids, self._passages, *paths)
        return [
            Crossing(self._names[int(line)], "in" if side > 0 else "out", time_s, int(track))
            for line, side, time_s, track in found.tolist()
        ]


@inlined
def _room(position: float, heading: float, extent: int) -> float:
    """How far a point can go along one axis of a heading before it leaves the picture."""
    return np.inf if abs(heading) < 1e-9 else max(((extent if heading > 0 else 0) - position) / heading, 0.0)


@inlined
def _slot(ids: np.ndarray, track: int) -> int:
    free = 0
    for slot in range(len(ids)):
        if ids[slot] == track:
            return slot
        free = slot if ids[slot] == 0 and ids[free] != 0 else free
    return free


@kernel
def _follow(
    lines: Doubles, width: int, height: int, ids: np.ndarray, passages: np.ndarray, points: Doubles, ended: np.ndarray
) -> Doubles:
    found, count = np.empty((len(points) * len(lines), 4)), 0
    for point in points:
        slot = _slot(ids, int(point[ID]))
        new, ids[slot] = ids[slot] != int(point[ID]), int(point[ID])
        x, y = min(max(point[BOX], 0), width), min(max(point[BOX + 1], 0), height)
        for index in range(len(lines)):
            start_x, start_y, along_x, along_y, length = (
                lines[index, 0],
                lines[index, 1],
                lines[index, 2],
                lines[index, 3],
                lines[index, 4],
            )
            offset, place = (
                (x - start_x) * along_y - (y - start_y) * along_x,
                (x - start_x) * along_x + (y - start_y) * along_y,
            )
            passage = passages[slot, index]
            if new:
                passage["side"] = 0
            elif offset * passage["offset"] <= 0 and offset != passage["offset"]:
                share = passage["offset"] / (passage["offset"] - offset)
                passage["met_place"] = passage["place"] + share * (place - passage["place"])
                passage["met_time_s"] = passage["time_s"] + share * (point[TIME] - passage["time_s"])
            passage["offset"], passage["place"], passage["time_s"] = offset, place, point[TIME]
            for side in (1, -1):
                beyond = side * offset
                room = beyond + min(_room(x, side * along_y, width), _room(y, -side * along_x, height))
                # On a line that lies along the edge there is no room at all, and being on it is being past it.
                if (beyond > min(DEAD_BAND * point[BOX + 2], EDGE_SHARE * room) and beyond > 0) or (
                    beyond == 0 == room
                ):
                    if passage["side"] == -side and -END_MARGIN_PX <= passage["met_place"] <= length + END_MARGIN_PX:
                        found[count, 0], found[count, 1], found[count, 2], found[count, 3] = (
                            index,
                            side,
                            passage["met_time_s"],
                            point[ID],
                        )
                        count += 1
                    passage["side"] = side
                    break
    for track in ended:
        ids[_slot(ids, track)] = 0
    return found[:count]
