"""Judges whether the camera sees its street, and keeps what has been learned of the view and the perspective."""

from collections.abc import Mapping
from typing import NamedTuple

from footfall.base.frame import Frame
from footfall.camera import Source
from footfall.counting.doubt import Cause
from footfall.link.messages import CameraState, PerspectiveState
from footfall.pipeline import Pipeline
from footfall.site.geometry import Geometry
from footfall.storage.learned_scene import LearnedScene
from footfall.vision.view import ViewWatch

LONGEST_GAP_S = 1.5  # a longer time between two frames does not count as observed
LOST_AFTER_S = 3.0
RATE_PERIOD_S = 5.0
PERSPECTIVE_PERIOD_S = 600.0  # shorter keeps a fresher perspective through a crash, and writes more


class LoopStatus(NamedTuple):
    """The state of the frame loop at its last tick."""

    state: CameraState = "starting"
    fault: str | None = None
    fps: float | None = None
    dropped: int = 0
    in_view: int = 0
    perspective: PerspectiveState = "learning"
    occupancy: Mapping[str, int] = {}  # empty while the camera cannot see
    doubt: Cause | None = None


class CameraMonitor:
    """Only the frame loop calls the methods. Any thread may read `status`."""

    def __init__(self, source: Source, scene: LearnedScene, geometry: Geometry, time_s: float) -> None:
        self.status = LoopStatus(perspective="given" if geometry.scene.people else "learning")
        self.is_live = source.live
        self._source, self._scene = source, scene
        self._view = ViewWatch(scene.view)
        self._last_frame_s = float("-inf")
        self._started_s = self._rate_since_s = self._perspective_due_s = time_s
        self._frames = 0
        self._fps: float | None = None

    @property
    def sees_street(self) -> bool:
        return self._view.state == "ok"

    def is_lost(self, time_s: float) -> bool:
        return time_s - self._last_frame_s >= LOST_AFTER_S

    def add_frame(self, time_s: float) -> bool:
        """Return whether the time since the frame before counts as observed."""
        gap_s, self._last_frame_s = time_s - self._last_frame_s, time_s
        self._frames += 1
        return gap_s <= LONGEST_GAP_S and self.sees_street

    def check_view(self, frame: Frame) -> None:
        self._view.look(frame.luma, frame.time_s)

    def accept_view(self, time_s: float) -> None:
        self._view.accept(time_s)

    def forget_view(self) -> None:
        self._scene.forget()
        self._view = ViewWatch(self._scene.view)

    def end_tracks(self, pipeline: Pipeline) -> None:
        self._scene.keep_people(pipeline.learned_people())
        self.status = self.status._replace(in_view=0, occupancy={})

    def update_status(self, time_s: float, pipeline: Pipeline | None, geometry: Geometry) -> None:
        self._scene.keep_view(self._view.remembered)
        if pipeline and (time_s >= self._perspective_due_s or not self._scene.people):
            self._perspective_due_s = time_s + PERSPECTIVE_PERIOD_S
            self._scene.keep_people(pipeline.learned_people())
        if pipeline and self.sees_street:
            self._scene.keep_fixtures(pipeline.fixtures())
        if time_s - self._rate_since_s >= RATE_PERIOD_S:
            self._fps, self._frames, self._rate_since_s = self._frames / (time_s - self._rate_since_s), 0, time_s
        state = self._camera_state(time_s)
        self.status = LoopStatus(
            state,
            self._source.fault,
            self._fps,
            self._source.dropped,
            pipeline.in_view if pipeline and state != "lost" else 0,
            "given" if geometry.scene.people else "learned" if self._scene.people else "learning",
            pipeline.occupancy() if pipeline and state == "ok" else {},
            pipeline.doubt if pipeline and state == "ok" else None,
        )

    def _camera_state(self, time_s: float) -> CameraState:
        if not self.is_lost(time_s):
            return self._view.state
        return "starting" if time_s - self._started_s < LOST_AFTER_S else "lost"
