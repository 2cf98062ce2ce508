"""Shows the page what the running service sees, and saves through it."""

import fcntl
import time
from pathlib import Path

from footfall.base.errors import FootfallError
from footfall.counting.checks import CheckCount
from footfall.service import control as hatch
from footfall.service.diagnosis import Finding, findings
from footfall.service.preview import PreviewUpdate, Setting
from footfall.site.geometry import Geometry

SWAP_TIMEOUT_S = 10.0


class ServiceFeed:
    def __init__(self, folder: Path, site_file: Path) -> None:
        self._folder, self._site_file = folder, site_file
        self.in_force()
        self._lock = (folder / "setup.lock").open("a")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:  # each would be told of only some of the crossings
            raise FootfallError("another `footfall setup` is using this service: stop it first") from None

    def glimpse(self) -> PreviewUpdate:
        return hatch.ask(self._folder, hatch.Look(), PreviewUpdate)

    def in_force(self) -> Setting:
        return hatch.ask(self._folder, hatch.Ask(), Setting)

    def save(self, geometry: Geometry, tag: str) -> None:
        """Returns once the frame loop has taken it up."""
        now, deadline_s = hatch.ask(self._folder, hatch.Save(geometry, tag), Setting), time.monotonic() + SWAP_TIMEOUT_S
        while now.geometry != geometry and time.monotonic() < deadline_s:
            time.sleep(0.05)
            now = self.in_force()

    def keep(self, check: CheckCount) -> None:
        hatch.ask(self._folder, hatch.Keep(check), Setting)

    def findings(self) -> list[Finding]:
        return list(findings(self._site_file))

    def close(self) -> None:
        self._lock.close()
