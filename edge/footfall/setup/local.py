"""Counts a recording or a free camera for the page."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from footfall.base.frame import Frame
from footfall.base.worker import Worker
from footfall.camera import EndOfVideo, Source, open_source
from footfall.camera.video import Video
from footfall.counting.checks import CheckCount
from footfall.pipeline import Pipeline
from footfall.recording.survey import survey
from footfall.service.diagnosis import Finding, site_findings
from footfall.service.health import CAMERA_ADVICE
from footfall.service.preview import PreviewBuffer, PreviewUpdate, Setting
from footfall.setup.geometry_stores import SiteFile, StateFolder
from footfall.site import Site
from footfall.site.geometry import Geometry, expect_tag
from footfall.vision.view import Remembered, ViewWatch

TICK_S = 1.0


class LocalFeed:
    """A recording plays round and round, and its time runs on."""

    def __init__(self, site: Site, home: SiteFile | StateFolder) -> None:
        self._site, self._home, self._model = site, home, home.model
        self._survey = survey(home.model, self._recorded, site.scene.people) if site.camera.file else None
        self._tap = PreviewBuffer(home.read())
        self._camera = Finding("camera", False, "waiting for a picture")
        self._time_s = 0.0
        self._saving = threading.Lock()
        self._closing = False
        self._worker = Worker("counting", self._run)

    def glimpse(self) -> PreviewUpdate:
        self._worker.check()
        return self._tap.glimpse()

    def in_force(self) -> Setting:
        return self._tap.in_force

    def save(self, geometry: Geometry, tag: str) -> None:
        with self._saving:
            try:
                expect_tag(self._home.read().geometry, tag)
                self._home.write(geometry)
            finally:
                if (stored := self._home.read()) != self._tap.in_force:
                    self._tap.change(stored)

    def keep(self, check: CheckCount) -> None:
        self._home.keep(check)

    def findings(self) -> list[Finding]:
        return list(site_findings(self._site, self._camera))

    def close(self) -> None:
        self._closing = True
        self._worker.join()

    def _recorded(self) -> Iterator[Frame]:
        with Video(Path(self._site.camera.source)) as video:
            yield from video.frames()

    def _run(self) -> None:
        while not self._closing:
            with open_source(self._site.camera) as source:
                self._count(source, 0.0 if source.live else self._time_s)

    def _count(self, source: Source, origin_s: float) -> None:
        site, tap, view = self._site, self._tap, ViewWatch(Remembered())
        pipeline, drawn, tick_due_s = None, None, 0.0
        with suppress(EndOfVideo):
            while not self._closing:
                if (frame := source.read()) is None:
                    self._camera = Finding("camera", False, source.fault) if source.fault else self._camera
                    continue
                self._time_s = origin_s + frame.time_s
                frame, geometry = frame._replace(time_s=self._time_s), tap.in_force.geometry
                if pipeline is None:
                    pipeline = Pipeline(self._model, frame.size, geometry.lines, geometry.scene.people, site.detector)
                    if self._survey:
                        pipeline.adopt(self._survey)
                if geometry is not drawn:
                    pipeline.redraw(drawn := geometry)
                tap.see(pipeline, pipeline.step(frame), frame)
                if frame.time_s >= tick_due_s:
                    tick_due_s = frame.time_s + TICK_S
                    tap.note(pipeline.take_activity())
                    view.look(frame.luma, frame.time_s)
                    self._camera = Finding(
                        "camera", view.state == "ok", CAMERA_ADVICE.get(view.state, "the street is in view")
                    )
        if pipeline:
            tap.see(pipeline, pipeline.finish())
            tap.note(pipeline.take_activity())
