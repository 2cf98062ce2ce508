"""Gathers every retained message except `status` and `availability`. The link sends each one when it changes."""

import logging
from collections.abc import Mapping

import msgspec

from footfall.base.errors import FootfallError
from footfall.counting.checks import CHECKS_FILE, CheckCount, add_check, read_checks
from footfall.link import home_assistant
from footfall.link.connection import Connection
from footfall.link.messages import Checks, Occupancy, topic
from footfall.link.totals import RisingTotals
from footfall.service.camera_monitor import CameraMonitor
from footfall.service.health import VERSION
from footfall.site import Site
from footfall.storage.journal import CountJournal
from footfall.updating.updater import Updater

log = logging.getLogger(__name__)

ADDED_NOTE = "added_totals"


class RetainedMessages:
    def __init__(self, site: Site, updater: Updater, journal: CountJournal, camera: CameraMonitor) -> None:
        self._device, self._mqtt = site.device, site.mqtt
        self._updater, self._journal, self._camera = updater, journal, camera
        at_start = home_assistant.totals(list(journal.latest.totals), journal.latest)
        note = journal.outbox.note(ADDED_NOTE)
        self._rising = RisingTotals(site.device.id, at_start, msgspec.msgpack.decode(note) if note else {})
        self._for_home_assistant: tuple[bytes, dict[str, int]] | None = None  # the announcement and the totals
        self._checks: dict[str, bytes] = {}
        try:
            self._read_checks()
        except FootfallError as error:
            log.warning("%s", error)

    def add_check_count(self, check: CheckCount) -> None:
        add_check(self._device.state_dir / CHECKS_FILE, check)
        self._read_checks()

    def update_home_assistant(self) -> None:
        """Bring Home Assistant's messages up to the newest record."""
        device, mqtt, closed = self._device, self._mqtt, self._journal.head.closed
        if mqtt and mqtt.home_assistant and closed:
            geometry = self._updater.in_force.geometry
            lines, zones = geometry.lines, geometry.zones if mqtt.occupancy else ()
            history = [revision.geometry for revision in self._updater.revisions.history.revisions]
            config = home_assistant.discovery(device.id, device.site, VERSION, lines, zones, history)
            self._for_home_assistant = config, home_assistant.totals([line.name for line in lines], closed)

    def notes(self) -> dict[str, bytes]:
        """What the outbox must keep for the next run."""
        return {ADDED_NOTE: msgspec.msgpack.encode(self._rising.added)} if self._rising.added else {}

    def prepare(self, connection: Connection) -> None:
        if self._mqtt and self._mqtt.home_assistant:
            self._rising.catch_up(connection)

    def by_topic(self) -> Mapping[str, bytes]:
        device, messages = self._device.id, dict(self._updater.retained)
        if self._for_home_assistant:
            config, totals = self._for_home_assistant
            messages[home_assistant.discovery_topic(device)] = config
            messages[self._rising.topic] = self._rising.message(totals)
        if self._mqtt and self._mqtt.occupancy:
            geometry, occupancy = self._updater.in_force.geometry, self._camera.status.occupancy
            zones = {zone.name: occupancy.get(zone.name) for zone in geometry.zones}
            messages[topic(device, "occupancy")] = msgspec.json.encode(Occupancy(device=device, zones=zones))
        return messages | self._checks

    def _read_checks(self) -> None:
        if checks := read_checks(self._device.state_dir / CHECKS_FILE):
            message = Checks(device=self._device.id, site=self._device.site, checks=checks)
            self._checks = {topic(self._device.id, "checks"): msgspec.json.encode(message)}
