"""Counts a recording or a free camera for the page, and saves to the site file."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from footfall.camera import EndOfVideo, Source, open_source
from footfall.camera.video import Video
from footfall.checks import CHECKS_FILE, CheckCount, add_check, checks_beside
from footfall.device import check as diagnosis
from footfall.device.check import Finding
from footfall.device.clock import is_synced
from footfall.device.health import CAMERA_ADVICE, UNSYNCED
from footfall.device.view import Remembered, ViewWatch
from footfall.device.worker import Worker
from footfall.errors import FootfallError
from footfall.frame import Frame
from footfall.geometry import Geometry
from footfall.model.structure import Model
from footfall.pipeline import Pipeline
from footfall.site import Site, load_site
from footfall.site_writer import write_geometry
from footfall.survey import survey
from footfall.tap import Glimpse, InForce, Tap

TICK_S = 1.0


class LocalFeed:
    """A recording plays round and round, and its time runs on."""

    def __init__(self, site: Site, site_file: Path, model: Model) -> None:
        self._site, self._site_file, self._model = site, site_file, model
        self._survey = survey(model, self._recorded, site.scene.people) if site.camera.file else None
        self._tap = Tap(InForce(site.geometry, model.name, None, site_file.name))
        self._camera = Finding("camera", False, "waiting for a picture")
        self._time_s = 0.0
        self._saving = threading.Lock()
        self._closing = False
        self.worker = Worker("counting", self._run)

    def glimpse(self) -> Glimpse:
        self.worker.check()
        return self._tap.glimpse()

    def in_force(self) -> InForce:
        return self._tap.in_force

    def save(self, geometry: Geometry, tag: str) -> None:
        with self._saving:
            exists = self._site_file.exists()
            if exists and (on_disk := load_site(self._site_file).geometry) != self._tap.in_force.geometry:
                self._tap.change(replace(self._tap.in_force, geometry=on_disk))
            self._tap.in_force.expect(tag)
            write_geometry(self._site_file, geometry)
            self._tap.change(replace(self._tap.in_force, geometry=geometry))

    def keep(self, check: CheckCount) -> None:
        if self._site.camera.file:
            add_check(checks_beside(self._site_file), check)
        else:
            with suppress(OSError):  # the write says why
                self._site.device.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            add_check(self._site.device.state_dir / CHECKS_FILE, check)

    def findings(self) -> list[Finding]:
        try:
            broker = list(diagnosis._broker(self._site))
        except FootfallError as error:
            broker = [Finding("broker", False, str(error))]
        return [self._camera, *broker, Finding("clock", is_synced(), "synchronised" if is_synced() else UNSYNCED)]

    def close(self) -> None:
        self._closing = True
        self.worker.join()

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
