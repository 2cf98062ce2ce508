"""What the installer's page sees of a frame loop. While nobody looks, it costs the loop one comparison a frame."""

import threading
import time
from collections import deque

import msgspec
import numpy as np

from footfall.base.frame import Frame, Size
from footfall.counting.activity import Activity
from footfall.counting.lines import Crossing
from footfall.pipeline import Outcome, Pipeline
from footfall.site.geometry import Geometry
from footfall.vision.boxes import rectangles
from footfall.vision.perspective import Perspective

WATCHED_S = 10.0  # after the last glimpse
MOST_WAITING = 4000  # frames


class Setting(msgspec.Struct, frozen=True):
    geometry: Geometry
    model: str
    revision: int | None  # none for a recording
    place: str  # where the geometry is from, in words


class Still(msgspec.Struct, frozen=True):
    time_s: float
    size: Size
    luma: bytes
    chroma: bytes
    boxes: list[list[float]]  # left, top, width and height, as fractions
    occupancy: dict[str, int]
    perspective: Perspective | None

    @property
    def frame(self) -> Frame:
        width, height = self.size
        luma, chroma = (np.frombuffer(plane, np.uint8) for plane in (self.luma, self.chroma))
        return Frame(luma.reshape(height, width), chroma.reshape(2, height // 2, width // 2), self.time_s)


class PreviewUpdate(msgspec.Struct, frozen=True):
    """The newest frame, if there is a new one, and all that was counted since the glimpse before."""

    turn: int  # changes whenever what is in force does
    still: Still | None
    points: list[list[float]]
    crossings: list[Crossing]
    finished: list[int]
    activity: Activity


class PreviewBuffer:
    """The frame loop calls all but `glimpse`, which is for one other thread."""

    def __init__(self, in_force: Setting) -> None:
        self.in_force, self._turn = in_force, 0
        self._lock = threading.Lock()
        self._watched_until_s = 0.0
        self._still: Still | None = None
        self._outcomes: deque[Outcome] = deque(maxlen=MOST_WAITING)
        self._activity = Activity()

    def change(self, in_force: Setting) -> None:
        with self._lock:
            self.in_force, self._turn = in_force, self._turn + 1
            self._forget()

    def see(self, pipeline: Pipeline, outcome: Outcome, frame: Frame | None = None) -> None:
        if time.monotonic() < self._watched_until_s:
            still = _still(frame, pipeline) if frame else None
            with self._lock:
                self._outcomes.append(outcome)
                self._still = still or self._still

    def note(self, activity: Activity) -> None:
        if time.monotonic() < self._watched_until_s:
            with self._lock:
                self._activity = self._activity.plus(activity)

    def glimpse(self) -> PreviewUpdate:
        with self._lock:
            if time.monotonic() >= self._watched_until_s:
                self._forget()
            self._watched_until_s = time.monotonic() + WATCHED_S
            turn, still, outcomes, activity = self._turn, self._still, list(self._outcomes), self._activity
            self._forget()
        return PreviewUpdate(
            turn,
            still,
            [point for outcome in outcomes for point in outcome.points.tolist()],
            [crossing for outcome in outcomes for crossing in outcome.crossings],
            [track for outcome in outcomes for track in outcome.finished],
            activity,
        )

    def _forget(self) -> None:
        self._still, self._activity = None, Activity()
        self._outcomes.clear()


def _still(frame: Frame, pipeline: Pipeline) -> Still:
    boxes = (rectangles(pipeline.pedestrians()) / (frame.size * 2)).round(4).tolist()
    planes = frame.luma.tobytes(), frame.chroma.tobytes()
    return Still(float(frame.time_s), frame.size, *planes, boxes, pipeline.occupancy(), pipeline.search.perspective)
