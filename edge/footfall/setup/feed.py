"""What the page needs of whoever is counting: the running service, or else this process."""

from typing import Protocol

from footfall.counting.checks import CheckCount
from footfall.service.diagnosis import Finding
from footfall.service.preview import PreviewUpdate, Setting
from footfall.site.geometry import Geometry


class Feed(Protocol):
    """Safe to share between threads. Anything may raise FootfallError."""

    def glimpse(self) -> PreviewUpdate: ...

    def in_force(self) -> Setting: ...

    def save(self, geometry: Geometry, tag: str) -> None:
        """Store this, and count with it, unless the geometry with that tag has been replaced meanwhile."""

    def keep(self, check: CheckCount) -> None: ...

    def findings(self) -> list[Finding]: ...

    def close(self) -> None: ...
