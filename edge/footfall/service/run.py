"""The one loop that joins the camera, the pipeline and the link. It waits for nothing but the next frame."""

import logging
import secrets
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress

from footfall.base.errors import FootfallError
from footfall.base.frame import Frame, Size
from footfall.camera import EndOfVideo, Source, open_source, scaling
from footfall.counting.intervals import Reading
from footfall.device.clock import Clock
from footfall.device.footprint import release_compiler
from footfall.device.systemd import Supervisor
from footfall.kernels import jit
from footfall.link.messages import CameraState, Crossing, timestamp
from footfall.model.bundle import load_model
from footfall.model.structure import Model
from footfall.pipeline import Outcome, Pipeline, warm_up
from footfall.service.health import LoopStatus
from footfall.service.requests import Request
from footfall.service.track_messages import Sighting
from footfall.service.wiring import Station, setting_of
from footfall.site import Site
from footfall.site.geometry import Geometry, Person
from footfall.vision.view import ViewWatch

log = logging.getLogger(__name__)

TICK_S = 1.0  # how often the clock, the view and the other threads are looked at
LONGEST_GAP_S = 1.5  # between two frames that count as having seen the time between them
LOST_AFTER_S = 3.0
RATE_PERIOD_S = 5.0
PERSPECTIVE_PERIOD_S = 600.0  # shorter keeps a fresher perspective through a crash, and writes more

NewPipeline = Callable[[Size, Sequence[Person]], Pipeline]  # from the frames' size and the learned perspective


def run(site: Site) -> None:
    """Count until the video ends or a signal comes."""
    supervisor = Supervisor()
    model = load_model(site.model.path)

    def new_pipeline(size: Size, learned: Sequence[Person]) -> Pipeline:
        pipeline = Pipeline(model, size, site.lines, site.scene.people, site.detector, learned)
        pipeline.redraw(site.geometry)
        return pipeline

    prepare_kernels(model)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: supervisor.stop())
    with open_source(site.camera) as source:
        serve(site, source, model.name, new_pipeline, supervisor)
    if source.fault and not source.live:
        raise FootfallError(source.fault)


def prepare_kernels(model: Model) -> None:
    for notice in jit.cache.notices:
        log.warning("%s", notice)
    scaling.warm_up()
    release_compiler()  # what importing read, so that it does not add to the peak of loading
    warm_up(model)
    jit.cache.seal()  # a service ends by a signal or a power cut as often as not
    release_compiler()


def serve(
    site: Site,
    source: Source,
    model: str,
    new_pipeline: NewPipeline,
    supervisor: Supervisor,
    clock: Clock | None = None,
) -> None:
    with Station(site, model, live=source.live, clock=clock) as station:
        counter = Counter(site, source, station, new_pipeline)
        in_force = station.updater.in_force
        log.info(
            "Counting as %s, with model %s and geometry %s.", site.device.id, in_force.setup.model, in_force.revision
        )
        if in_force.revision.geometry == site.geometry:
            for notice in site.notices():
                log.warning("%s", notice)
        supervisor.tell("READY=1")
        with suppress(EndOfVideo):
            while not supervisor.stopping:
                frame = source.read()
                if frame is None:
                    counter.miss()
                else:
                    counter.count(frame)
                supervisor.feed()
        supervisor.tell("STOPPING=1")
        counter.finish()


class Counter:
    def __init__(self, site: Site, source: Source, station: Station, new_pipeline: NewPipeline) -> None:
        self._site = site
        self._source = source
        self._station = station
        self._meter = station.meter
        self._new_pipeline = new_pipeline
        self._pipeline: Pipeline | None = None
        self._in_force = station.started_with
        self._run = ""  # names the pipeline, whose track ids start again from 1
        self._view = ViewWatch(station.memory.view)
        self._sightings = station.keeper.tracks.sightings if site.mqtt and site.mqtt.tracks else None
        self._live_crossings = (
            station.uplink.crossings if station.uplink and site.mqtt and site.mqtt.crossings else None
        )
        self._frame_s = float("-inf")
        self._started_s = self._tick_due_s = self._rate_since_s = self._perspective_due_s = self._meter.time_s
        self._frames = 0
        self._fps: float | None = None
        self._swap()

    def count(self, frame: Frame) -> None:
        if self._pipeline is None:
            self._pipeline = self._new_pipeline(frame.size, self._station.memory.people)
            self._run = secrets.token_hex(4)
            self._refit(self._station.updater.own_model, self._site.geometry)
        time_s = frame.time_s
        seeing = time_s - self._frame_s <= LONGEST_GAP_S and self._view.state == "ok"
        self._frame_s = time_s
        self._frames += 1
        outcome = self._pipeline.step(frame)
        self._station.tap.see(self._pipeline, outcome, frame)
        if time_s >= self._tick_due_s or self._meter.closes_by(time_s):
            self._take_activity()
        self._record(outcome, self._meter.advance(time_s, seeing))
        if trial := self._station.updater.trial:
            trial.observe(self._pipeline.look_again, outcome, time_s)
        if self._station.updater.in_force is not self._in_force:
            self._swap()
        if time_s >= self._tick_due_s:
            self._view.look(frame.luma, time_s)
            self._tick()

    def miss(self) -> None:
        """No frame came. A file's time stands still until its next one."""
        if self._source.live:
            self._jot(self._meter.advance(self._station.clock.now().monotonic_s, seeing=False))
        self._swap()
        self._tick()

    def finish(self) -> None:
        if self._pipeline:
            self._record(self._pipeline.finish(), ())
            self._take_activity()
            self._station.memory.keep_people(self._pipeline.learned_people())
            self._pipeline = None
        self._station.health.sight = self._station.health.sight._replace(in_view=0, occupancy={})

    def _swap(self) -> None:
        """Between two frames, so each crossing is counted once, by the old or by the new."""
        before, self._in_force = self._in_force, self._station.updater.in_force
        if before is self._in_force:
            return
        self._take_activity()
        if (setting := setting_of(self._in_force)) != self._station.tap.in_force:
            self._station.tap.change(setting)
        if closings := self._meter.change(self._in_force.setup):
            self._jot(closings)
        self._refit(before.model, before.revision.geometry)

    def _refit(self, model: Model, geometry: Geometry) -> None:
        """Bring the pipeline, which has these, to what is in force."""
        wanted = self._in_force
        if self._pipeline and wanted.model is not model:
            self._pipeline.use_model(wanted.model)
        if self._pipeline and wanted.revision.geometry != geometry:
            self._pipeline.redraw(wanted.revision.geometry)

    def _take_activity(self) -> None:
        if self._pipeline:
            activity = self._pipeline.take_activity()
            self._meter.add(activity if self._view.state == "ok" else activity.unwatched())
            self._station.tap.note(activity)

    def _record(self, outcome: Outcome, closings: Sequence[Reading]) -> None:
        points, crossings, finished = outcome
        if crossings or closings:
            for crossing in crossings:
                self._meter.count(crossing.line, crossing.direction)
            self._jot(closings)
            self._announce(outcome)
        if self._sightings is not None and (len(points) or finished):
            self._sightings.append(Sighting(self._run, points, finished))

    def _jot(self, closings: Sequence[Reading]) -> None:
        self._station.journal.append(self._meter.read(), closings)
        if closings:
            self._station.keeper.wake()

    def _announce(self, outcome: Outcome) -> None:
        if self._live_crossings is not None:
            now = self._meter.now()
            self._live_crossings.extend(
                Crossing(
                    device=self._site.device.id,
                    line=crossing.line,
                    direction=crossing.direction,
                    time=timestamp(now.at(crossing.time_s).wall_s),
                    clock_synced=now.synced,
                    run=self._run,
                    track=crossing.track,
                )
                for crossing in outcome.crossings
            )

    def _tick(self) -> None:
        station, time_s = self._station, self._meter.time_s
        self._tick_due_s = time_s + TICK_S
        station.check()
        self._jot(self._meter.set_clock(station.clock.now()))
        while station.keeper.for_frame_loop:
            self._obey(station.keeper.for_frame_loop.popleft())
        station.memory.keep_view(self._view.remembered)
        if self._pipeline and (time_s >= self._perspective_due_s or not station.memory.people):
            self._perspective_due_s = time_s + PERSPECTIVE_PERIOD_S
            station.memory.keep_people(self._pipeline.learned_people())
        if time_s - self._rate_since_s >= RATE_PERIOD_S:
            self._fps, self._frames, self._rate_since_s = self._frames / (time_s - self._rate_since_s), 0, time_s
        state = self._camera_state(time_s)
        station.health.sight = LoopStatus(
            state,
            self._source.fault,
            self._fps,
            self._source.dropped,
            self._pipeline.in_view if self._pipeline and state != "lost" else 0,
            "given"
            if self._in_force.revision.geometry.scene.people
            else "learned"
            if station.memory.people
            else "learning",
            self._pipeline.occupancy() if self._pipeline and state == "ok" else {},
        )

    def _obey(self, request: Request) -> None:
        if request == "accept-view":
            self._view.accept(self._meter.time_s)
        else:
            self.finish()
            self._station.memory.forget()
            self._view = ViewWatch(self._station.memory.view)

    def _camera_state(self, time_s: float) -> CameraState:
        if time_s - self._frame_s < LOST_AFTER_S:
            return self._view.state
        return "starting" if time_s - self._started_s < LOST_AFTER_S else "lost"
