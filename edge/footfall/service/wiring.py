"""Builds the parts of the service, and starts and stops their threads in the right order."""

import logging
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from footfall.base.frame import Frame, Size
from footfall.base.worker import Worker
from footfall.camera import Source
from footfall.device.board import board_id
from footfall.device.clock import Clock, SystemClock, VideoClock
from footfall.device.systemd import Supervisor
from footfall.frame_loop import FrameLoop, read_frames
from footfall.link.uplink import GOODBYE_S, Uplink
from footfall.pipeline import Pipeline
from footfall.service import control
from footfall.service.background_writer import BackgroundWriter
from footfall.service.camera_monitor import CameraMonitor
from footfall.service.health import HealthMonitor
from footfall.service.live_messages import LiveMessages
from footfall.service.preview import PreviewBuffer
from footfall.service.recorder import CountRecorder
from footfall.service.retained_messages import RetainedMessages
from footfall.service.sink import ServiceSink
from footfall.site import Site
from footfall.site.geometry import Person
from footfall.storage.journal import CountJournal
from footfall.storage.learned_scene import LearnedScene
from footfall.updating.updater import Updater

log = logging.getLogger(__name__)

LAST_WRITE_S = 15.0
LAST_DELIVERY_S = 20.0

# Given the frames' size and the learned perspective, it builds a pipeline with the site file's model and geometry.
NewPipeline = Callable[[Size, Sequence[Person]], Pipeline]


class Service(AbstractContextManager["Service"]):
    def __init__(self, site: Site, source: Source, model: str, clock: Clock | None = None) -> None:
        self._site, self._source, device = site, source, site.device
        scratch_folder = Path(os.environ.get("RUNTIME_DIRECTORY") or device.state_dir)
        journal = CountJournal(device, scratch_folder, board_id(), site.counts.outbox_mb)
        self._scene = scene = LearnedScene(journal.outbox, site)
        self._updater = updater = Updater(site, model, scratch_folder, journal.latest.in_force)
        self._revisions = updater.revisions
        self._wake_writer = threading.Event()
        clock = clock or (SystemClock() if source.live else VideoClock(journal.latest.moment.wall_s))
        self.recorder = recorder = CountRecorder(site, journal, updater.in_force, clock, self._wake_writer.set)
        uplink = Uplink(site.mqtt, device.id, journal.head.epoch, journal.outbox, updater.inbox) if site.mqtt else None
        self.journal, self.uplink = journal, uplink

        camera = CameraMonitor(source, scene, updater.in_force.geometry, recorder.time_s)
        self._live = live = LiveMessages(site, uplink)
        self._preview = PreviewBuffer(updater.in_force)
        self._sink = ServiceSink(recorder, updater, camera, live, self._preview, self._check_threads)
        self._health = health = HealthMonitor(site, updater, journal, uplink, camera)
        self._retained = retained = RetainedMessages(site, updater, journal, camera)
        self._writer = writer = BackgroundWriter(
            site, journal, scene, updater, health, live, retained, self._wake_writer
        )
        writer.turn()  # puts the last run's records in the backlog before the link reads it

        self._control = control.ControlSocket(device.state_dir, self._answer)
        self._workers: list[tuple[Worker, Callable[[], None], float]] = [
            (Worker("writer", writer.run), writer.close, LAST_WRITE_S)
        ]
        if uplink:
            link = Worker("link", partial(uplink.run, health, retained))
            self._workers.append((link, partial(uplink.close, LAST_DELIVERY_S), LAST_DELIVERY_S + GOODBYE_S))

    def count(self, new_pipeline: NewPipeline, supervisor: Supervisor) -> None:
        """Run the frame loop on this thread, until the source ends or the supervisor is stopped."""

        def make_pipeline(size: Size) -> Pipeline:
            self._live.start_run()
            pipeline = new_pipeline(size, self._scene.people)
            pipeline.remember_fixtures(self._scene.fixtures)
            return pipeline

        def frames() -> Iterator[Frame | None]:
            supervisor.tell("READY=1")
            for frame in read_frames(self._source, lambda: supervisor.stopping):
                yield frame
                supervisor.feed_watchdog()
            supervisor.tell("STOPPING=1")

        site, in_force = self._site, self._updater.in_force
        loop = FrameLoop(make_pipeline, self._updater.own_model, site.geometry, self._sink)
        self._sink.apply_update(loop)
        log.info("Counting as %s, with model %s and geometry %s.", site.device.id, in_force.model, in_force.place)
        if in_force.geometry == site.geometry:
            for notice in site.notices():
                log.warning("%s", notice)
        loop.run(frames())

    def _answer(self, request: control.Request) -> object:
        """Runs on the control socket's thread."""
        match request:
            case control.GetStatus():
                self._writer.wait_for_turn()
                return self._health.status()
            case control.GetPreview():
                return self._preview.take_update()
            case control.GetInForce():
                return self._preview.in_force
            case control.SaveGeometry(geometry, tag):
                self._revisions.save(geometry, "page", tag)
                self._wake_writer.set()  # it is in force from the writer's next turn
                log.info("The installer has saved %s.", self._revisions.current)
            case control.UseSiteFile(geometry):
                self._revisions.use_site_file(geometry)
            case control.AddCheckCount(check):
                self._retained.add_check_count(check.made_at(self._site.device.site))
            case control.ConfirmView(unmoved):
                if self.uplink:
                    self.uplink.expect_change()
                self._sink.confirm_view(unmoved)
                if not unmoved:
                    self._revisions.confirm_view()
                    self._wake_writer.set()
                log.info("The operator has confirmed the view.")
        return None

    def _check_threads(self) -> None:
        """Raise the error that ended a thread, because restarting the process is the only sure repair."""
        for worker, _, _ in self._workers:
            worker.check()

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._control.close()
        self.recorder.close()
        for worker, close, timeout_s in self._workers:
            close()
            worker.join(timeout_s)
        if not any(worker.is_alive() for worker, _, _ in self._workers):
            outbox = self.journal.outbox
            if self.uplink and (unsent := outbox.unsent()):
                log.warning("%d records are not yet delivered, and are kept for the next run.", unsent)
            self._updater.close()
            self.journal.close()
        if error_type is None:
            self._check_threads()
