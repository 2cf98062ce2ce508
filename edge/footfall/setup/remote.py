"""Shows the page what the running service sees, and saves through it."""

import fcntl
import time
from pathlib import Path

from footfall.base.errors import FootfallError
from footfall.counting.checks import CheckCount
from footfall.counting.in_force import InForce
from footfall.service import control
from footfall.service.diagnosis import Finding, findings
from footfall.service.preview import PreviewUpdate
from footfall.site.geometry import Geometry

APPLY_TIMEOUT_S = 10.0


class ServiceFeed:
    def __init__(self, folder: Path, site_file: Path) -> None:
        self._folder, self._site_file = folder, site_file
        self.in_force()
        self._lock = (folder / "setup.lock").open("a")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:  # each would be told of only some of the crossings
            raise FootfallError("another `footfall setup` is using this service: stop it first") from None

    def take_update(self) -> PreviewUpdate:
        return control.ask(self._folder, control.GetPreview(), PreviewUpdate)

    def in_force(self) -> InForce:
        return control.ask(self._folder, control.GetInForce(), InForce)

    def save(self, geometry: Geometry, tag: str) -> None:
        """Returns once the frame loop counts with it."""
        control.ask(self._folder, control.SaveGeometry(geometry, tag))
        deadline_s = time.monotonic() + APPLY_TIMEOUT_S
        while self.in_force().geometry != geometry and time.monotonic() < deadline_s:
            time.sleep(0.05)

    def add_check_count(self, check: CheckCount) -> None:
        control.ask(self._folder, control.AddCheckCount(check))

    def findings(self) -> list[Finding]:
        return list(findings(self._site_file))

    def close(self) -> None:
        self._lock.close()
