"""The thread that does the slow work for the frame loop: it writes the disk, reads the sensors and takes updates."""

import logging
import threading
import time

from footfall.base.errors import FootfallError, Unwritable
from footfall.counting.intervals import Reading
from footfall.link.messages import LineCounts
from footfall.service.health import HealthMonitor
from footfall.service.live_messages import LiveMessages
from footfall.service.retained_messages import RetainedMessages
from footfall.site import Site
from footfall.storage.journal import CountJournal
from footfall.storage.learned_scene import LearnedScene
from footfall.storage.records import Record
from footfall.updating.updater import Updater

log = logging.getLogger(__name__)

TURN_S = 0.5
STALLED_AFTER_S = 10.0
# A power cut loses this long, plus a turn and a write. Shorter wears the card, since each write is about 16 KB.
COUNTS_AT_RISK_S = 8.5
TIME_AT_RISK_S = 120.0  # with nobody passing, a power cut only makes this much observed time look like downtime
MOST_TRACKS_WAITING = 200


class BackgroundWriter:
    def __init__(
        self,
        site: Site,
        journal: CountJournal,
        scene: LearnedScene,
        updater: Updater,
        health: HealthMonitor,
        live: LiveMessages,
        retained: RetainedMessages,
        wake: threading.Event,
    ) -> None:
        """Setting `wake` starts the next turn at once."""
        self._site, self._journal, self._scene, self._updater = site, journal, scene, updater
        self._health, self._live, self._retained, self._wake = health, live, retained, wake
        self._turn_ended = threading.Condition()
        self._disk_fault: str | None = None
        self._safe_s = self._written_s = time.monotonic()
        self._closing = False

    def run(self) -> None:
        while not self._closing:
            self._wake.clear()
            self.turn()
            self._wake.wait(TURN_S)
        self._updater.save_progress_soon()
        self.turn()

    def close(self) -> None:
        """Ask `run` to take one last turn and return."""
        self._closing = True
        self._wake.set()

    def turn(self) -> None:
        self._live.send_finished_tracks(self._journal.latest.moment)
        for write in (self._store, self._checkpoint):
            try:
                write()
            except Unwritable as fault:
                self._disk_fault = str(fault)
        self._updater.turn()
        self._health.examine(self._disk_fault)
        with self._turn_ended:
            self._turn_ended.notify_all()

    def wait_for_turn(self) -> None:
        """Return when the next turn ends, so that the problems are fresh and a stalled writer is noticed."""
        with self._turn_ended:
            if not self._turn_ended.wait(STALLED_AFTER_S):
                raise FootfallError("the service does not answer: see `journalctl -u footfall`")

    def _store(self) -> None:
        notes, many_tracks = self._scene.unstored(), len(self._live.undeliverable_tracks()) >= MOST_TRACKS_WAITING
        if not (self._journal.has_unstored or notes or self._disk_fault or many_tracks):
            return
        started_s = time.monotonic()
        records = self._journal.store(self._live.take_undeliverable_tracks(), notes | self._retained.notes())
        self._safe_s = self._written_s = started_s
        self._disk_fault = None
        self._scene.mark_stored(notes)
        self._retained.update_home_assistant()
        if self._site.mqtt is None:
            for record in records:
                self._log(record)

    def _checkpoint(self) -> None:
        now_s, latest, saved = time.monotonic(), self._journal.latest, self._journal.head.latest
        if _counted(latest) == _counted(saved):
            self._safe_s = now_s
        newly_synced = latest.moment.synced and not saved.moment.synced
        if newly_synced or now_s - self._safe_s >= COUNTS_AT_RISK_S or now_s - self._written_s >= TIME_AT_RISK_S:
            self._safe_s = self._written_s = now_s
            self._journal.checkpoint()

    def _log(self, record: Record) -> None:
        counts = record.message(self._site.device.id, self._journal.head.syncs)
        lines = "; ".join(f"{name}: {_in_words(line)}" for name, line in counts.lines.items())
        lines += "".join(f"; {name}: {zone.entered} entered" for name, zone in (counts.zones or {}).items())
        doubts = "".join(f", in doubt for {seconds:.0f} s: {why}" for why, seconds in (counts.doubted_s or {}).items())
        log.info("%s to %s  %s  (observed %.0f%%%s)", counts.start, counts.end, lines, 100 * counts.observed, doubts)


def _counted(reading: Reading) -> object:
    """Return a value that changes whenever someone is counted."""
    return reading.totals, reading.cyclists, reading.activity.people


def _in_words(line: LineCounts) -> str:
    words, cyclists = f"{line.inward} in, {line.outward} out", line.cyclists
    if cyclists and (cyclists.inward or cyclists.outward):
        words += f", cyclists {cyclists.inward} in, {cyclists.outward} out"
    return words
