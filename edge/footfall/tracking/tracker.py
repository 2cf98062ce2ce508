"""The appearance model (Seitner 5): follows detections from frame to frame, and reports pedestrians' paths."""

from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Doubles
from footfall.base.frame import Size
from footfall.kernels.jit import kernel
from footfall.tracking import life
from footfall.tracking.appearance import no_looks
from footfall.tracking.assignment import assign, following_costs, rejoining_costs
from footfall.tracking.paths import report
from footfall.tracking.pool import ENDING, FREE, HISTORY, MOST_TRACKS, OBJECT, PEDESTRIAN, TRACK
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

    def pedestrians(self) -> Doubles:
        """The boxes of everyone in view."""
        return _pedestrians(self._tracks, -np.inf)

    def walked_in(self) -> Doubles:
        """The boxes of pedestrians who came to where they are, and so are no part of the street."""
        return _pedestrians(self._tracks, self._times_s[self._frame % HISTORY] - LONGEST_WAIT_S)

    def step(self, time_s: float, elapsed_s: float, detections: Doubles, looks: np.ndarray) -> Paths:
        tracks, known, history, times_s, tuning = self._tracks, self._known, self._history, self._times_s, self._tuning
        self._frame += 1
        times_s[self._frame % HISTORY] = time_s
        followed = life.predict(tracks, self._frame, time_s, elapsed_s, self._width_px, tuning)
        matches = assign(following_costs(tracks, known, followed, detections, looks, tuning), tuning.most_cost)
        nameless = life.update(
            tracks, known, history, times_s, followed, matches, detections, looks, self._frame, elapsed_s, tuning
        )
        if len(nameless):
            self._name(nameless, time_s - tuning.naming_s)
        life.start_objects(tracks, known, history, matches, detections, looks, self._frame, time_s, elapsed_s, tuning)
        return self._report()

    def finish(self) -> Paths:
        states = self._tracks["state"]
        self._name(np.flatnonzero((states > OBJECT) & (self._tracks["id"] == 0)), np.inf)
        states[:] = np.where(states > OBJECT, ENDING, FREE)
        return self._report()

    def _name(self, nameless: np.ndarray, confirmed_by_s: float) -> None:
        """Each who has been watched long enough is a missing pedestrian found again, or else gets a new id."""
        tracks, arrays = self._tracks, (self._tracks, self._known, self._history, self._times_s)
        due = (tracks["confirmed_s"][nameless] <= confirmed_by_s) | (tracks["state"][nameless] != PEDESTRIAN)
        if not due.any():
            return
        missing = np.flatnonzero((tracks["state"] > OBJECT) & (tracks["id"] > 0) & (tracks["last_frame"] < self._frame))
        matches = assign(rejoining_costs(*arrays, nameless, missing, self._tuning), self._tuning.rejoin_cost)
        for slot, match in zip(nameless[due], matches[due], strict=True):
            if match >= 0:
                life.rejoin(*arrays, slot, missing[match], self._tuning)
            else:
                self._last_id += 1
                tracks["id"][slot] = self._last_id

    def _report(self) -> Paths:
        return Paths(*report(self._tracks, self._history, self._times_s, self._frame, self._width_px, self._tuning))


@kernel
def _pedestrians(tracks: np.ndarray, walked_since_s: float) -> Doubles:
    boxes, count = np.empty((len(tracks), 3)), 0
    for slot in range(len(tracks)):
        track = tracks[slot]
        if track["state"] == PEDESTRIAN and track["walked_s"] >= walked_since_s:
            boxes[count, 0], boxes[count, 1], boxes[count, 2] = track["box"][0], track["box"][1], track["box"][2]
            count += 1
    return boxes[:count]
