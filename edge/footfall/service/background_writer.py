"""The thread that does everything slow on the frame loop's behalf: the disk, the sensors and the log."""

import logging
import threading
import time
from collections import deque
from contextlib import suppress

import msgspec

from footfall.link.uplink import Uplink
from footfall.service import requests
from footfall.service.health import Health
from footfall.service.track_messages import TrackWriter
from footfall.site import Site
from footfall.storage.journal import CountJournal
from footfall.storage.learned_scene import LearnedScene
from footfall.storage.outbox import Unwritable
from footfall.storage.records import Record
from footfall.updating.updater import Updater

log = logging.getLogger(__name__)

TURN_S = 0.5
# What a power cut can cost, with a turn and a write added. Shorter wears the card: each write is some 16 KB.
COUNTS_AT_RISK_S = 8.5
TIME_AT_RISK_S = 120.0  # with nobody passing, a power cut only makes this much observed time look like downtime
MOST_TRACKS_WAITING = 200


class BackgroundWriter:
    def __init__(
        self,
        site: Site,
        journal: CountJournal,
        memory: LearnedScene,
        health: Health,
        uplink: Uplink | None,
        updater: Updater,
    ) -> None:
        self.tracks = TrackWriter(site.device)
        self.for_frame_loop: deque[requests.Request] = deque(maxlen=2)
        self._device = site.device
        self._journal = journal
        self._memory = memory
        self._health = health
        self._uplink = uplink
        self._updater = updater
        self._disk_fault: str | None = None
        self._safe_s = self._written_s = time.monotonic()
        self._wake = threading.Event()
        self._closing = False

    def run(self) -> None:
        while not self._closing:
            self._wake.clear()
            self.turn()
            self._wake.wait(TURN_S)
        self._updater.keep_progress()
        self.turn()

    def wake(self) -> None:
        self._wake.set()

    def close(self) -> None:
        """Ask `run` for one last turn."""
        self._closing = True
        self.wake()

    def turn(self) -> None:
        if self._uplink:
            self._uplink.tracks.extend(self.tracks.finished(self._journal.latest.moment))
        for write in (self._store, self._checkpoint):
            try:
                write()
            except Unwritable as fault:
                self._disk_fault = str(fault)
        self._updater.turn()
        self._health.examine(self._disk_fault)
        with suppress(OSError):  # whoever asked is told that no answer came
            self._answer_requests()

    def _store(self) -> None:
        notes, uplink = self._memory.unstored(), self._uplink
        stranded = uplink.tracks if uplink and uplink.fault and not uplink.connected else deque()
        if not (self._journal.has_closings or notes or self._disk_fault or len(stranded) >= MOST_TRACKS_WAITING):
            return
        tracks = []
        with suppress(IndexError):
            while True:
                tracks.append(msgspec.json.encode(stranded.popleft()))
        started_s = time.monotonic()
        records = self._journal.store(tracks, notes)
        self._safe_s = self._written_s = started_s
        self._disk_fault = None
        self._memory.mark_stored(notes)
        self._health.announce()
        if self._uplink is None:
            for record in records:
                self._log(record)

    def _checkpoint(self) -> None:
        now_s, latest, saved = time.monotonic(), self._journal.latest, self._journal.head.latest
        if (latest.totals, latest.activity.people) == (saved.totals, saved.activity.people):
            self._safe_s = now_s
        newly_synced = latest.moment.synced and not saved.moment.synced
        if newly_synced or now_s - self._safe_s >= COUNTS_AT_RISK_S or now_s - self._written_s >= TIME_AT_RISK_S:
            self._safe_s = self._written_s = now_s
            self._journal.checkpoint()

    def _answer_requests(self) -> None:
        folder = self._device.state_dir
        if (request := requests.request_file(folder, "status")).exists():
            (folder / requests.STATUS_FILE).write_bytes(msgspec.json.encode(self._health.status()))
            request.unlink()
        for name in ("confirm-view", "accept-view"):
            if (request := requests.request_file(folder, name)).exists():
                request.unlink()
                self.for_frame_loop.append(name)
                log.info("The operator has confirmed the view.")

    def _log(self, record: Record) -> None:
        counts = record.message(self._device.id, self._journal.head.syncs)
        lines = "; ".join(f"{name}: {line.inward} in, {line.outward} out" for name, line in counts.lines.items())
        lines += "".join(f"; {name}: {zone.entered} entered" for name, zone in (counts.zones or {}).items())
        log.info("%s to %s  %s  (observed %.0f%%)", counts.start, counts.end, lines, 100 * counts.observed)
