"""Counts a recording or a free camera for the page."""

import threading
from collections.abc import Iterable, Iterator
from functools import partial

from footfall.base.frame import Frame, Size
from footfall.base.worker import Worker
from footfall.camera import Source, open_source
from footfall.camera.correction import Correction
from footfall.camera.video import read_video
from footfall.counting.checks import CheckCount
from footfall.counting.doubt import Cause
from footfall.counting.in_force import InForce
from footfall.counting.remedies import doubt_advice
from footfall.frame_loop import FrameLoop, build_pipeline, read_frames
from footfall.model.structure import Model
from footfall.pipeline import Pipeline
from footfall.recording.survey import survey
from footfall.service.diagnosis import Finding, site_findings
from footfall.service.health import CAMERA_ADVICE
from footfall.service.preview import PreviewBuffer, PreviewUpdate
from footfall.setup.geometry_stores import SiteFileStore, StateFolderStore
from footfall.site import Site
from footfall.site.geometry import Geometry, expect_tag
from footfall.vision.view import Remembered, ViewWatch

TICK_S = 1.0


class LocalFeed:
    """Runs a frame loop on its own thread. A recording is played again whenever it ends."""

    def __init__(self, site: Site, store: SiteFileStore | StateFolderStore, correction: Correction) -> None:
        self._site, self._store, self._model, self._correction = site, store, store.model, correction
        video = site.camera.file
        self._survey = survey(store.model, partial(read_video, video, correction), site.scene.people) if video else None
        self._preview = _PreviewSink(store.read(), store.model)
        self._saving = threading.Lock()
        self._closing = False
        self._worker = Worker("counting", self._run)

    def take_update(self) -> PreviewUpdate:
        self._worker.check()
        return self._preview.take_update()

    def in_force(self) -> InForce:
        return self._preview.in_force

    def save(self, geometry: Geometry, tag: str) -> None:
        """Store this, and count with it, unless the geometry with that tag has been replaced meanwhile."""
        with self._saving:
            try:
                expect_tag(self._store.read().geometry, tag)
                self._store.write(geometry)
            finally:
                self._preview.change(self._store.read())

    def add_check_count(self, check: CheckCount) -> None:
        self._store.add_check_count(check)

    def findings(self) -> list[Finding]:
        found, doubt = list(site_findings(self._site, self._preview.camera)), self._preview.doubt
        return [*found, Finding("doubt", False, doubt_advice(doubt))] if doubt else found

    def close(self) -> None:
        self._closing = True
        self._worker.join()

    def _run(self) -> None:
        while not self._closing:
            with open_source(self._site.camera, self._correction) as source:
                geometry = self._preview.in_force.geometry
                loop = FrameLoop(partial(self._make_pipeline, geometry), self._model, geometry, self._preview)
                loop.run(self._preview.continuing(source, read_frames(source, lambda: self._closing)))

    def _make_pipeline(self, geometry: Geometry, size: Size) -> Pipeline:
        pipeline = build_pipeline(self._model, geometry, self._site.detector, size)
        if self._survey:
            pipeline.adopt(self._survey)
        return pipeline


class _PreviewSink(PreviewBuffer):
    """A preview buffer that also follows the saved geometry, and judges the camera."""

    def __init__(self, in_force: InForce, model: Model) -> None:
        super().__init__(in_force)
        self.camera = Finding("camera", False, "waiting for a picture")
        self.doubt: Cause | None = None
        self._model = model
        self._view = ViewWatch(Remembered())
        self._time_s = self._tick_due_s = 0.0

    def continuing(self, source: Source, frames: Iterable[Frame | None]) -> Iterator[Frame | None]:
        """Shift a recording's times, so that each playing starts where the last one ended."""
        self._view, self._tick_due_s = ViewWatch(Remembered()), 0.0
        origin_s = 0.0 if source.live else self._time_s
        for frame in frames:
            if frame:
                self._time_s = origin_s + frame.time_s
            elif source.fault:
                self.camera = Finding("camera", False, source.fault)
            yield frame._replace(time_s=self._time_s) if frame else None

    def wants_activity(self, time_s: float) -> bool:
        return time_s >= self._tick_due_s

    def after_read(self, loop: FrameLoop, frame: Frame | None) -> None:
        loop.use(self._model, self.in_force.geometry)
        if frame and frame.time_s >= self._tick_due_s:
            self._tick_due_s = frame.time_s + TICK_S
            self._view.look(frame.luma, frame.time_s)
            state = self._view.state
            self.camera = Finding("camera", state == "ok", CAMERA_ADVICE.get(state, "the street is in view"))
            self.doubt = loop.pipeline.doubt if loop.pipeline else None
