"""Entries, occupancy and dwell.

Someone enters when their feet go beyond a dead band inside the outline, and leaves when they go beyond it outside.
Paths arrive late and with gaps filled, so occupancy is written into a ring of ticks, and a tick is added up only once
no path can still reach it. A visit lasts as long as its track: only the tracker decides who is the same person.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Ints, Record
from footfall.base.frame import Size
from footfall.counting.activity import TICKS_PER_S, ZoneUse
from footfall.counting.outlines import THICKNESS, Outlines, clamped, depth_px
from footfall.kernels.jit import inlined, kernel
from footfall.site.geometry import Zone
from footfall.tracking.paths import POINT, Paths, Points
from footfall.tracking.pool import MOST_TRACKS
from footfall.vision.boxes import BOX, set_box

DEAD_BAND = 0.08  # of the person's height; wider ignores more dithering, and misses those who cut a corner
THIN_SHARE = 0.25  # the band is at most this much of a zone's thickness
LATE_TICKS = 3 * TICKS_PER_S  # allowed for a new track's first points to arrive; longer delays the sums
BRIEF_TICKS = TICKS_PER_S  # a shorter visit that ends by vanishing was a stray track
EDGE_REACH = 0.25  # in heights: a track that ends this near the picture's edge has walked out
LONGEST_FRAME_GAP_TICKS = 15  # a longer time between two frames does not count as watched
RING_TICKS = 256
MOST_VISITORS = MOST_TRACKS

OUTSIDE = -1  # in place of the tick at which a visit began
ENTERED, LEFT, DWELL, PRESENT = range(4)  # of a zone at one tick. In the sums, ticks by occupancy start at PRESENT.
NOW, SETTLED, SLOTS = range(3)  # the clock: the last frame's tick, the first not added up, and slots ever used
VISITOR = np.dtype([("track", np.int64), ("tick", np.int64), ("box", BOX)])


class Visits(NamedTuple):
    visitors: np.ndarray  # of VISITOR, by slot
    since: np.ndarray  # by zone and slot: the tick at which the visit began
    ring: Ints  # by zone and tick
    clock: np.ndarray


class ZoneCounter:
    def __init__(self, size: Size) -> None:
        self._size = size
        self._zones: Sequence[Zone] = ()
        self._outlines = Outlines.of((), size)
        self._visitors = np.zeros(MOST_VISITORS, VISITOR)
        self._clock = np.zeros(3, np.int64)
        self._watched = np.zeros(RING_TICKS, np.bool_)
        self._since: np.ndarray = np.zeros((0, MOST_VISITORS), np.int64)
        self._ring: Ints = np.zeros((0, RING_TICKS, 4), np.int32)
        self._sums: np.ndarray = np.zeros((0, PRESENT + MOST_VISITORS + 1), np.int64)
        self._origin_s: float | None = None

    def redraw(self, zones: Sequence[Zone]) -> None:
        """Visits go on in the zones that have not changed."""
        if not self._zones:
            self._visitors["track"], self._clock[:], self._watched[:], self._origin_s = 0, 0, False, None
        rows = [self._zones.index(zone) if zone in self._zones else -1 for zone in zones]
        self._since, self._ring, self._sums = (
            np.concatenate([array, np.full((1, *array.shape[1:]), blank, array.dtype)])[rows]
            for array, blank in ((self._since, OUTSIDE), (self._ring, 0), (self._sums, 0))
        )
        self._zones, self._outlines = zones, Outlines.of(zones, self._size)

    def count(self, paths: Paths, time_s: float) -> None:
        if self._zones:
            self._origin_s = time_s if self._origin_s is None else self._origin_s
            self._step(paths, self._origin_s, int((time_s - self._origin_s) * TICKS_PER_S + 0.5), last=False)

    def finish(self) -> None:
        """End every visit, and add up every tick."""
        if self._zones and self._origin_s is not None:
            self._step(Paths(np.empty(0, POINT), np.empty(0, np.int64)), 0.0, int(self._clock[NOW]), last=True)

    def occupancy(self) -> dict[str, int]:
        """Return the people in each zone at the latest points. The sums lag behind this by some seconds."""
        inside = (self._since[:, : self._clock[SLOTS]] != OUTSIDE).sum(axis=1).tolist()
        return {zone.name: people for zone, people in zip(self._zones, inside, strict=True)}

    def take(self) -> dict[str, ZoneUse]:
        """Return the sums since the last call."""
        used, uses = self._sums[:, : PRESENT + self._clock[SLOTS] + 1], {}
        for zone, (entered, left, dwell_ticks, *holding) in zip(self._zones, used.tolist(), strict=True):
            while holding and not holding[-1]:
                holding.pop()
            uses[zone.name] = ZoneUse(entered, left, dwell_ticks, tuple(holding))
        used[:] = 0
        return uses

    def _step(self, paths: Paths, origin_s: float, now: int, *, last: bool) -> None:
        visits = Visits(self._visitors, self._since, self._ring, self._clock)
        _advance(self._ring, self._clock, self._watched, self._sums, now)
        _follow(visits, self._outlines, self._size, paths.points, paths.ended, origin_s)
        until = now + 1 if last else int(min(now - LATE_TICKS, (paths.pending_s - origin_s) * TICKS_PER_S))
        _settle(visits, self._watched, self._sums, until, last)


@kernel
def _add_up(ring: Ints, clock: np.ndarray, watched: np.ndarray, sums: np.ndarray, until: int) -> None:
    for tick in range(clock[SETTLED], min(until, clock[SETTLED] + RING_TICKS)):
        at = tick % RING_TICKS
        for zone in range(len(ring)):
            sums[zone, PRESENT + min(ring[zone, at, PRESENT], clock[SLOTS])] += watched[at]
            ring[zone, at, PRESENT] = 0
            for field in range(PRESENT):
                sums[zone, field] += ring[zone, at, field]
                ring[zone, at, field] = 0
        watched[at] = False
    clock[SETTLED] = max(clock[SETTLED], until)


@kernel
def _advance(ring: Ints, clock: np.ndarray, watched: np.ndarray, sums: np.ndarray, now: int) -> None:
    _add_up(ring, clock, watched, sums, now - RING_TICKS + 1)
    for tick in range(clock[NOW] + 1 if now - clock[NOW] <= LONGEST_FRAME_GAP_TICKS else now, now + 1):
        watched[tick % RING_TICKS] = True
    clock[NOW] = now


@inlined
def _leave(since: np.ndarray, ring: Ints, clock: np.ndarray, zone: int, slot: int, tick: int) -> None:
    at = max(tick, clock[SETTLED]) % RING_TICKS
    ring[zone, at, LEFT] += 1
    ring[zone, at, DWELL] += max(tick - since[zone, slot], 0)
    since[zone, slot] = OUTSIDE


@kernel
def _end_visits(visitors: np.ndarray, since: np.ndarray, ring: Ints, clock: np.ndarray, slot: int) -> None:
    for zone in range(len(ring)):
        if since[zone, slot] != OUTSIDE:
            _leave(since, ring, clock, zone, slot, visitors[slot]["tick"])
    visitors[slot]["track"] = 0


@inlined
def _slot_of(visitors: np.ndarray, slots: int, track: int) -> int:
    found = -1
    for slot in range(slots):
        found = slot if visitors[slot]["track"] == track else found
    return found


@inlined
def _free_slot(visitors: np.ndarray, clock: np.ndarray) -> int:
    """Return -1 if there is none."""
    found = _slot_of(visitors, clock[SLOTS], 0)
    if found < 0 and clock[SLOTS] < len(visitors):
        found, clock[SLOTS] = clock[SLOTS], clock[SLOTS] + 1
    return found


@inlined
def _walked_out(visitor: Record, width: int, height: int) -> bool:
    x, y, tall = visitor["box"]["x"], visitor["box"]["y"], visitor["box"]["height"]
    return min(x, width - x, height - y) < EDGE_REACH * tall


@kernel
def _follow(visits: Visits, outlines: Outlines, size: Size, points: Points, ended: np.ndarray, origin_s: float) -> None:
    visitors, since, ring, clock = visits
    (areas, sides), (width, height) = outlines, size
    for point in points:
        tick = max(int((point["time_s"] - origin_s) * TICKS_PER_S + 0.5), 0)
        slot = _slot_of(visitors, clock[SLOTS], point["track"])
        slot = _free_slot(visitors, clock) if slot < 0 else slot
        if slot < 0:
            continue
        visitor = visitors[slot]
        x, y = clamped(point["x"], width), clamped(point["y"], height)
        for zone in range(len(areas)):
            band = min(DEAD_BAND * point["height"], THIN_SHARE * areas[zone, THICKNESS])
            depth = depth_px(areas, sides, zone, x, y, band)
            if since[zone, slot] != OUTSIDE:
                for past in range(max(visitor["tick"] + 1, clock[SETTLED]), tick + 1):
                    ring[zone, past % RING_TICKS, PRESENT] += 1
                if depth < -band:
                    _leave(since, ring, clock, zone, slot, tick)
            elif depth > band:
                since[zone, slot] = tick
                ring[zone, max(tick, clock[SETTLED]) % RING_TICKS, ENTERED] += 1
        visitor["track"], visitor["tick"] = point["track"], tick
        set_box(visitor["box"], point)
    for track in ended:
        slot = _slot_of(visitors, clock[SLOTS], track)
        if slot >= 0:
            if not _walked_out(visitors[slot], width, height):
                _undo_brief_visits(since, ring, clock, slot, visitors[slot]["tick"])
            _end_visits(visitors, since, ring, clock, slot)


@inlined
def _undo_brief_visits(since: np.ndarray, ring: Ints, clock: np.ndarray, slot: int, tick: int) -> None:
    for zone in range(len(ring)):
        began = since[zone, slot]
        if began >= max(tick - BRIEF_TICKS, clock[SETTLED]):
            ring[zone, began % RING_TICKS, ENTERED] -= 1
            for past in range(began + 1, tick + 1):
                ring[zone, past % RING_TICKS, PRESENT] -= 1
            since[zone, slot] = OUTSIDE


@kernel
def _settle(visits: Visits, watched: np.ndarray, sums: np.ndarray, until: int, last: bool) -> None:
    visitors, since, ring, clock = visits
    for slot in range(clock[SLOTS]):
        if visitors[slot]["track"] and last:
            _end_visits(visitors, since, ring, clock, slot)
        elif visitors[slot]["track"]:
            until = min(until, visitors[slot]["tick"] - BRIEF_TICKS)
    _add_up(ring, clock, watched, sums, until)
