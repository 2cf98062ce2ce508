"""Everything behind the frame loop, started and stopped in the right order."""

import logging
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Self

from footfall.base.worker import Worker
from footfall.counting.intervals import Meter
from footfall.device.board import board_id
from footfall.device.clock import Clock, SystemClock, VideoClock
from footfall.link.uplink import FAREWELL_S, Uplink
from footfall.service.background_writer import BackgroundWriter
from footfall.service.control import Hatch
from footfall.service.health import Health
from footfall.service.preview import PreviewBuffer, Setting
from footfall.site import Site
from footfall.site.geometry import Geometry
from footfall.storage.journal import CountJournal
from footfall.storage.learned_scene import LearnedScene
from footfall.updating.updater import InForce, Updater

log = logging.getLogger(__name__)

LAST_WRITE_S = 15.0
LAST_DELIVERY_S = 20.0


def setting_of(in_force: InForce) -> Setting:
    setup, _, revision = in_force
    return Setting(revision.geometry, setup.model, revision.number, str(revision))


class Station:
    def __init__(self, site: Site, model: str, *, live: bool, clock: Clock | None = None) -> None:
        device = site.device
        scratch_folder = Path(os.environ.get("RUNTIME_DIRECTORY") or device.state_dir)
        self.journal = journal = CountJournal(
            device.state_dir, scratch_folder, device.id, board_id(), site.counts.outbox_mb
        )
        self.memory = LearnedScene(journal.outbox, site)
        self.clock = clock or (SystemClock() if live else VideoClock(journal.latest.moment.wall_s))
        self.updater = updater = Updater(site, model, scratch_folder, journal.latest.setup)
        self.started_with = updater.in_force  # the meter's; the keeper may replace it before the first frame
        self.meter = Meter(journal.latest, self.started_with.setup, self.clock.now(), site.counts.interval_s)
        journal.begin(self.meter.read())
        self.uplink = (
            Uplink(site.mqtt, device.id, journal.head.epoch, journal.outbox, updater.inbox) if site.mqtt else None
        )
        self.health = Health(site, updater, journal, self.uplink, live)
        self.keeper = BackgroundWriter(site, journal, self.memory, self.health, self.uplink, updater)
        self.keeper.turn()  # so that the last run's records are in the backlog before the link looks at it
        self.tap = PreviewBuffer(setting_of(updater.in_force))
        self._hatch = Hatch(
            device.state_dir, self.tap, self._save, updater.revisions.use_site_file, self.health.checkbook.keep
        )
        self._workers: list[tuple[Worker, Callable[[], None], float]] = [
            (Worker("keeper", self.keeper.run), self.keeper.close, LAST_WRITE_S)
        ]
        if self.uplink:
            link = Worker("link", partial(self.uplink.run, self.health))
            self._workers.append((link, partial(self.uplink.close, LAST_DELIVERY_S), LAST_DELIVERY_S + FAREWELL_S))

    def check(self) -> None:
        """Raise whatever ended a thread: a new process is the one sure repair."""
        for worker, _, _ in self._workers:
            worker.check()

    def _save(self, geometry: Geometry, drawn_over: str) -> None:
        self.updater.revisions.save(geometry, "page", drawn_over)
        self.keeper.wake()
        log.info("The installer has saved %s.", self.updater.revisions.current)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._hatch.close()
        last = self.meter.read()
        self.journal.append(last, [last])
        for worker, close, patience_s in self._workers:
            close()
            worker.join(patience_s)
        if not any(worker.is_alive() for worker, _, _ in self._workers):
            if self.uplink and (unsent := self.journal.outbox.unsent()):
                log.warning("%d records are not yet delivered, and are kept for the next run.", unsent)
            self.updater.close()
            self.journal.close()
        if error_type is None:
            self.check()
