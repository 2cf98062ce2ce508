"""Samples what moves across the lines, and later notes whether a track was reported there."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from footfall.base.arrays import Bytes, Doubles
from footfall.base.frame import Size
from footfall.site.geometry import Line
from footfall.tracking.paths import Points
from footfall.vision.background import MOVING
from footfall.vision.clipping import MASK_CELL_PX
from footfall.vision.probe import Blob

LEAST_CELLS = 4  # of a blob
NEAR_CELLS = 15  # the side of the square around a line in which its light is measured
# Frames between samples. The first come quickly, so that a short recording is judged too.
FIRST_WAIT, LONGEST_WAIT, SAMPLES_PER_STEP = 3, 30, 8
REPORTED_S = 10.0  # by then the tracker has reported nearly every point
MOST_SAMPLES = 120


@dataclass
class Sample:
    time_s: float
    blob: Blob
    confidences: Doubles  # see `probe`
    tracked: bool = False


class LineWatch:
    def __init__(self, lines: Sequence[Line], size: Size) -> None:
        drawn = np.zeros((size.height // MASK_CELL_PX, size.width // MASK_CELL_PX), np.uint8)
        for line in lines:
            ends = np.array([line.start, line.end]) * (np.array(drawn.shape[::-1]) - 1)
            cv2.polylines(drawn, [ends.round().astype(np.int32)], False, (1,))
        self._cells = np.flatnonzero(drawn)
        near = cv2.dilate(drawn, np.ones((NEAR_CELLS, NEAR_CELLS), np.uint8))
        self.near_cells = np.flatnonzero(near) if lines else np.arange(drawn.size)
        self.samples: deque[Sample] = deque(maxlen=MOST_SAMPLES)  # those whose tracks are known
        self._open: deque[Sample] = deque(maxlen=MOST_SAMPLES)
        self._random, self._last = Random(0), Blob(0, 0, 0, 0)
        self._taken = self._wait = 0

    def look(self, time_s: float, foreground: Bytes, probe: Callable[[Blob], Doubles]) -> None:
        self._wait -= 1
        if self._wait > 0:
            return
        self._wait = FIRST_WAIT
        if blob := self._choose(foreground):
            self._open.append(Sample(time_s, blob, probe(blob)))
            self._last, self._taken = blob, self._taken + 1
            self._wait = min(FIRST_WAIT + self._taken // SAMPLES_PER_STEP, LONGEST_WAIT)

    def add_points(self, points: Points) -> None:
        """Of either class."""
        if not (self._open and len(points)):
            return
        times_s = set(points["time_s"].tolist())
        for sample in self._open:
            if sample.time_s in times_s:
                (x, y, width, height), there = sample.blob, points[points["time_s"] == sample.time_s]
                across = np.abs(there["box_x"] - x) < width / 2 + there["height"] / 5
                down = np.abs(there["box_y"] - there["height"] / 2 - y) < (height + there["height"]) / 2
                sample.tracked |= bool((across & down).any())

    def close_until(self, time_s: float) -> None:
        while self._open and self._open[0].time_s < time_s - REPORTED_S:
            self.samples.append(self._open.popleft())

    def _choose(self, foreground: Bytes) -> Blob | None:
        """Any blob on a line, but not the last one again: one parked thing must not give all the evidence."""
        moving = self._cells[foreground.ravel()[self._cells] == MOVING]
        if not len(moving):
            return None
        _, labels, statistics, _ = cv2.connectedComponentsWithStats((foreground == MOVING).view(np.uint8))
        blobs, last = [], self._last
        for left, top, width, height, cells in statistics[list(set(labels.ravel()[moving].tolist()))].tolist():
            blob = Blob(*(MASK_CELL_PX * value for value in (left + width / 2, top + height / 2, width, height)))
            moved = abs(blob.centre_x - last.centre_x) / blob.width + abs(blob.centre_y - last.centre_y) / blob.height
            if cells >= LEAST_CELLS and moved > 0.25:
                blobs.append(blob)
        return self._random.choice(blobs) if blobs else None
