"""Keeps check counts in the state folder, and makes the retained message that takes them to a report."""

import logging

import msgspec

from footfall.base.errors import FootfallError
from footfall.counting.checks import CHECKS_FILE, CheckCount, add_check, read_checks
from footfall.link.messages import Checks, topic
from footfall.site.device import DeviceSettings

log = logging.getLogger(__name__)


class CheckCountStore:
    def __init__(self, device: DeviceSettings) -> None:
        self.retained: dict[str, bytes] = {}
        self._device, self._path = device, device.state_dir / CHECKS_FILE
        try:
            self._update_retained()
        except FootfallError as error:
            log.warning("%s", error)

    def add(self, check: CheckCount) -> None:
        add_check(self._path, check)
        self._update_retained()

    def _update_retained(self) -> None:
        if checks := read_checks(self._path):
            message = Checks(device=self._device.id, site=self._device.site, checks=checks)
            self.retained = {topic(self._device.id, "checks"): msgspec.json.encode(message)}
