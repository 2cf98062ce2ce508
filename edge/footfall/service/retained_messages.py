"""Gathers every retained message except `status` and `availability`. The link sends each one when it changes."""

from collections.abc import Mapping

import msgspec

from footfall.link import home_assistant
from footfall.link.messages import Occupancy, topic
from footfall.service.camera_monitor import CameraMonitor
from footfall.service.health import VERSION
from footfall.site import Site
from footfall.storage.check_counts import CheckCountStore
from footfall.storage.journal import CountJournal
from footfall.updating.updater import Updater


class RetainedMessages:
    def __init__(
        self, site: Site, updater: Updater, journal: CountJournal, camera: CameraMonitor, checks: CheckCountStore
    ) -> None:
        self._device, self._mqtt = site.device, site.mqtt
        self._updater, self._journal, self._camera, self._checks = updater, journal, camera, checks
        self._for_home_assistant: dict[str, bytes] = {}

    def update_home_assistant(self) -> None:
        """Bring Home Assistant's messages up to the newest record."""
        device, mqtt, closed = self._device, self._mqtt, self._journal.head.closed
        if mqtt and mqtt.home_assistant and closed:
            geometry = self._updater.in_force.geometry
            lines, zones = geometry.lines, geometry.zones if mqtt.occupancy else ()
            config = home_assistant.discovery(device.id, device.site, VERSION, lines, zones)
            self._for_home_assistant = {
                home_assistant.discovery_topic(device.id): config,
                topic(device.id, "totals"): home_assistant.totals(lines, closed.totals),
            }

    def by_topic(self) -> Mapping[str, bytes]:
        device, messages = self._device.id, {**self._for_home_assistant, **self._updater.retained}
        if self._mqtt and self._mqtt.occupancy:
            geometry, occupancy = self._updater.in_force.geometry, self._camera.status.occupancy
            zones = {zone.name: occupancy.get(zone.name) for zone in geometry.zones}
            messages[topic(device, "occupancy")] = msgspec.json.encode(Occupancy(device=device, zones=zones))
        return messages | self._checks.retained
