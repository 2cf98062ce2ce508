"""The counting rule.

A person's position is where they stand, clamped to the picture. They cross when they go
from beyond a dead band on one side of a line to beyond it on the other, passing between its ends.
"""

from collections.abc import Sequence

import numpy as np

from footfall.base.arrays import Doubles, Record
from footfall.base.frame import Size
from footfall.counting.crossings import Crossing
from footfall.counting.outlines import Outlines, in_none
from footfall.kernels.jit import inlined, kernel
from footfall.site.geometry import Line
from footfall.tracking.paths import Paths, Points
from footfall.tracking.pool import MOST_TRACKS

DEAD_BAND = 0.15  # of the person's height; wider ignores more dithering, and misses those who barely cross
EDGE_SHARE = 0.5  # the band takes at most this much of the room between a line and the picture's edge
END_MARGIN_PX = 0.5

# What is remembered of one track at one line. Offsets are across the line, and places along it.
PASSAGE = np.dtype(
    [
        ("side", np.float64),  # the side on which it was last beyond the band; 0 if it never has been
        ("offset", np.float64),
        ("place", np.float64),
        ("time_s", np.float64),
        ("met_place", np.float64),  # where and when it last met the line
        ("met_time_s", np.float64),
    ],
    align=True,
)


class LineCounter:
    def __init__(self, lines: Sequence[Line], size: Size) -> None:
        self._names, self._size = [line.name for line in lines], size
        ends = np.array([(line.start, line.end) for line in lines]).reshape(-1, 2, 2) * size
        spans = ends[:, 1] - ends[:, 0]
        lengths = np.hypot(*spans.T)[:, None]
        self._lines = np.hstack([ends[:, 0], spans / lengths, lengths])
        self.ignored = Outlines.of((), size)  # nobody crosses in these areas, even if their track is bridged over one
        self._ids = np.zeros(MOST_TRACKS, np.int64)
        self._passages = np.zeros((MOST_TRACKS, len(lines)), PASSAGE)

    def redrawn(self, lines: Sequence[Line]) -> "LineCounter":
        """Return a counter for other lines. For each line that has not moved, it knows who is on which side."""
        counter = LineCounter(lines, self._size)
        counter._ids = self._ids
        new, old = np.nonzero((counter._lines[:, None] == self._lines).all(axis=2))
        counter._passages[:, new] = self._passages[:, old]
        return counter

    def count(self, paths: Paths) -> list[Crossing]:
        found = _follow(self._lines, self.ignored, self._size, self._ids, self._passages, paths.points, paths.ended)
        return [
            Crossing(self._names[int(line)], "in" if side > 0 else "out", time_s, int(track))
            for line, side, time_s, track in found.tolist()
        ]


@inlined
def _room(position: float, heading: float, extent: int) -> float:
    """How far a point can go along one axis of a heading before it leaves the picture."""
    return np.inf if abs(heading) < 1e-9 else max(((extent if heading > 0 else 0) - position) / heading, 0.0)


@inlined
def _side(line: Doubles, x: float, y: float, offset: float, band: float, width: int, height: int) -> int:
    """Return 1 or -1 beyond the band, and 0 inside it. A point on a line along the picture's edge is past it."""
    for side in (1, -1):
        beyond = side * offset
        room = beyond + min(_room(x, side * line[3], width), _room(y, -side * line[2], height))
        if beyond > max(min(band, EDGE_SHARE * room), 0) or beyond == 0 == room:
            return side
    return 0


@inlined
def _counts_at(line: Doubles, place: float, ignored: Outlines, size: Size) -> bool:
    between_ends = -END_MARGIN_PX <= place <= line[4] + END_MARGIN_PX
    return between_ends and in_none(ignored, size, line[0] + place * line[2], line[1] + place * line[3])


@inlined
def _slot(ids: np.ndarray, track: int) -> int:
    """Return the track's slot, or else a free one."""
    free = 0
    for slot in range(len(ids)):
        if ids[slot] == track:
            return slot
        if ids[slot] == 0 and ids[free] != 0:
            free = slot
    return free


@inlined
def _move(passage: Record, offset: float, place: float, time_s: float, new: bool) -> None:
    if new:
        passage["side"], passage["met_place"], passage["met_time_s"] = 0, place, time_s
    elif offset * passage["offset"] <= 0 and offset != passage["offset"]:
        share = passage["offset"] / (passage["offset"] - offset)
        passage["met_place"] = passage["place"] + share * (place - passage["place"])
        passage["met_time_s"] = passage["time_s"] + share * (time_s - passage["time_s"])
    passage["offset"], passage["place"], passage["time_s"] = offset, place, time_s


@kernel
def _follow(
    lines: Doubles,
    ignored: Outlines,
    size: Size,
    ids: np.ndarray,
    passages: np.ndarray,
    points: Points,
    ended: np.ndarray,
) -> Doubles:
    """A line is its start, unit direction and length. Returns each crossing's line, side, time and track."""
    width, height = size
    found, count = np.empty((len(points) * len(lines), 4)), 0
    for point in points:
        track, time_s, height_px = point["track"], point["time_s"], point["height"]
        slot = _slot(ids, track)
        new, ids[slot] = ids[slot] != track, track
        x, y = min(max(point["x"], 0), width), min(max(point["y"], 0), height)
        for index in range(len(lines)):
            line, passage = lines[index], passages[slot, index]
            offset = (x - line[0]) * line[3] - (y - line[1]) * line[2]
            _move(passage, offset, (x - line[0]) * line[2] + (y - line[1]) * line[3], time_s, new)
            side = _side(line, x, y, offset, DEAD_BAND * height_px, width, height)
            if side and passage["side"] == -side and _counts_at(line, passage["met_place"], ignored, size):
                row = found[count]
                row[0], row[1], row[2], row[3] = index, side, passage["met_time_s"], track
                count += 1
            passage["side"] = side or passage["side"]
    for track in ended:
        slot = _slot(ids, track)
        ids[slot] = 0 if ids[slot] == track else ids[slot]
    return found[:count]
