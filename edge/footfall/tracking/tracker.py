"""The appearance model (Seitner 5): follows detections from frame to frame, and reports pedestrians' paths."""

from typing import NamedTuple

import numpy as np

from footfall.arrays import Doubles
from footfall.frame import Size
from footfall.jit import kernel
from footfall.tracking import life
from footfall.tracking.appearance import no_looks
from footfall.tracking.assignment import assign, following_costs, rejoining_costs
from footfall.tracking.paths import report
from footfall.tracking.pool import ENDING, FREE, HISTORY, LOST, MOST_TRACKS, OBJECT, PEDESTRIAN, TRACK
from footfall.tracking.tuning import Tuning

LONGEST_WAIT_S = 1800.0  # someone who has stood this long may be a parked thing, and is let fade into the street


class Paths(NamedTuple):
    points: Doubles  # id, frame, time, and the box
    ended: np.ndarray  # ids


class Tracker:
    def __init__(self, size: Size, tuning: Tuning = Tuning()) -> None:  # noqa: B008 (immutable)
        self._width_px, self._tuning = size.width, tuning
        self._tracks = np.zeros(MOST_TRACKS, TRACK)
        self._known = no_looks(MOST_TRACKS)
        self._history = np.zeros((MOST_TRACKS, HISTORY, 3), np.float32)
        self._times_s = np.zeros(HISTORY)
        self._frame, self._last_id = -1, 0

    @property
    def in_view(self) -> int:
        return int(np.count_nonzero(self._tracks["state"] == PEDESTRIAN))

    def walked_in(self) -> Doubles:
        """The boxes of pedestrians who came to where they are, and so are no part of the street."""
        return _walked_in(self._tracks, self._times_s[self._frame % HISTORY])

    def step(self, time_s: float, elapsed_s: float, detections: Doubles, looks: np.ndarray) -> Paths:
        tracks, known, history, times_s, tuning = self._tracks, self._known, self._history, self._times_s, self._tuning
        self._frame += 1
        times_s[self._frame % HISTORY] = time_s
        followed = life.predict(tracks, self._frame, time_s, elapsed_s, self._width_px, tuning)
        matches = assign(following_costs(tracks, known, followed, detections, looks, tuning), tuning.most_cost)
        earned = life.update(
            tracks, known, history, times_s, followed, matches, detections, looks, self._frame, elapsed_s, tuning
        )
        if len(earned):
            self._promote(earned)
        life.start_objects(tracks, known, history, matches, detections, looks, self._frame, time_s, elapsed_s, tuning)
        return self._report()

    def finish(self) -> Paths:
        states = self._tracks["state"]
        states[:] = np.where(states > OBJECT, ENDING, FREE)
        return self._report()

    def _promote(self, earned: np.ndarray) -> None:
        """Each becomes a missing pedestrian found again, or else a new one."""
        tracks, arrays = self._tracks, (self._tracks, self._known, self._history, self._times_s)
        missing = np.flatnonzero(
            (tracks["state"] == LOST) | ((tracks["state"] == PEDESTRIAN) & (tracks["last_frame"] < self._frame))
        )
        costs = rejoining_costs(*arrays, earned, missing, self._tuning)
        for slot, match in zip(earned, assign(costs, self._tuning.rejoin_cost), strict=True):
            if match >= 0:
                life.rejoin(*arrays, slot, missing[match], self._tuning)
            else:
                self._last_id += 1
                tracks["state"][slot], tracks["id"][slot] = PEDESTRIAN, self._last_id

    def _report(self) -> Paths:
        return Paths(*report(self._tracks, self._history, self._times_s, self._frame, self._width_px, self._tuning))


@kernel
def _walked_in(tracks: np.ndarray, time_s: float) -> Doubles:
    boxes, count = np.empty((len(tracks), 3)), 0
    for slot in range(len(tracks)):
        track = tracks[slot]
        if track["state"] == PEDESTRIAN and time_s - track["walked_s"] < LONGEST_WAIT_S:
            boxes[count, 0], boxes[count, 1], boxes[count, 2] = track["box"][0], track["box"][1], track["box"][2]
            count += 1
    return boxes[:count]
