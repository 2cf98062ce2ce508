"""Passes frames and counts to the set-up page. While no page is open, it costs the loop one comparison a frame."""

import threading
import time
from collections import deque

import msgspec
import numpy as np

from footfall.base.frame import Frame, Size
from footfall.counting.activity import Activity
from footfall.counting.crossings import Crossing
from footfall.counting.doubt import Cause
from footfall.counting.in_force import InForce
from footfall.pipeline import Outcome, Pipeline
from footfall.vision.boxes import rectangles
from footfall.vision.perspective import Perspective

FILL_FOR_S = 10.0  # the buffer is filled for this long after an update was last taken
MOST_WAITING_FRAMES = 4000


class Still(msgspec.Struct, frozen=True):
    time_s: float
    size: Size
    luma: bytes
    chroma: bytes
    boxes: list[list[float]]  # left, top, width and height, as fractions
    occupancy: dict[str, int]
    perspective: Perspective | None
    doubt: Cause | None = None
    cyclist_boxes: list[list[float]] = []

    @property
    def frame(self) -> Frame:
        width, height = self.size
        luma, chroma = (np.frombuffer(plane, np.uint8) for plane in (self.luma, self.chroma))
        return Frame(luma.reshape(height, width), chroma.reshape(2, height // 2, width // 2), self.time_s)


class PreviewUpdate(msgspec.Struct, frozen=True):
    """The newest frame, if there is a new one, and all that was counted since the last update."""

    version: int  # changes whenever what is in force does
    still: Still | None
    points: list[list[float]]  # pedestrians', as are the crossings
    crossings: list[Crossing]
    finished: list[int]
    activity: Activity
    cyclist_points: list[list[float]]
    cyclist_crossings: list[Crossing]


class PreviewBuffer:
    """One other thread calls `take_update`, and the frame loop calls the rest."""

    def __init__(self, in_force: InForce) -> None:
        self.in_force, self._version = in_force, 0
        self._lock = threading.Lock()
        self._fill_until_s = 0.0
        self._still: Still | None = None
        self._outcomes: deque[Outcome] = deque(maxlen=MOST_WAITING_FRAMES)
        self._activity = Activity()

    def change(self, in_force: InForce) -> None:
        with self._lock:
            if in_force != self.in_force:
                self.in_force, self._version = in_force, self._version + 1
                self._clear()

    def add_outcome(self, pipeline: Pipeline, outcome: Outcome, frame: Frame | None) -> None:
        if time.monotonic() < self._fill_until_s:
            still = _still(frame, pipeline) if frame else None
            with self._lock:
                self._outcomes.append(outcome)
                self._still = still or self._still

    def add_activity(self, activity: Activity) -> None:
        if time.monotonic() < self._fill_until_s:
            with self._lock:
                self._activity = self._activity.plus(activity)

    def take_update(self) -> PreviewUpdate:
        with self._lock:
            if time.monotonic() >= self._fill_until_s:
                self._clear()
            self._fill_until_s = time.monotonic() + FILL_FOR_S
            version, still, outcomes, activity = self._version, self._still, list(self._outcomes), self._activity
            self._clear()
        return PreviewUpdate(
            version,
            still,
            [point for outcome in outcomes for point in outcome.points.tolist()],
            [crossing for outcome in outcomes for crossing in outcome.crossings],
            [track for outcome in outcomes for track in outcome.finished],
            activity,
            [point for outcome in outcomes for point in outcome.cyclist_points.tolist()],
            [crossing for outcome in outcomes for crossing in outcome.cyclist_crossings],
        )

    def _clear(self) -> None:
        self._still, self._activity = None, Activity()
        self._outcomes.clear()


def _still(frame: Frame, pipeline: Pipeline) -> Still:
    boxes, cyclists = (
        (rectangles(people) / (frame.size * 2)).round(4).tolist()
        for people in (pipeline.pedestrians(), pipeline.cyclists())
    )
    planes = frame.luma.tobytes(), frame.chroma.tobytes()
    occupancy, perspective = pipeline.occupancy(), pipeline.search.perspective
    return Still(float(frame.time_s), frame.size, *planes, boxes, occupancy, perspective, pipeline.doubt, cyclists)
