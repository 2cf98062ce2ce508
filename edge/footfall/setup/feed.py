"""What the page needs of whoever is counting: the running service, or else this process."""

from typing import Protocol

from footfall.checks import CheckCount
from footfall.device.check import Finding
from footfall.geometry import Geometry
from footfall.tap import Glimpse, Setting


class Feed(Protocol):
    """Safe to share between threads. Anything may raise FootfallError."""

    def glimpse(self) -> Glimpse: ...

    def in_force(self) -> Setting: ...

    def save(self, geometry: Geometry, tag: str) -> None:
        """Store this, and count with it, unless the geometry with that tag has been replaced meanwhile."""

    def keep(self, check: CheckCount) -> None: ...

    def findings(self) -> list[Finding]: ...

    def close(self) -> None: ...
