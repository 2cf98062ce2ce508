"""The page's view of a frame loop, which is in the running service or else in this process."""

from typing import Protocol

from footfall.counting.checks import CheckCount
from footfall.counting.in_force import InForce
from footfall.service.diagnosis import Finding
from footfall.service.preview import PreviewUpdate
from footfall.site.geometry import Geometry


class Feed(Protocol):
    """Safe to share between threads. Every method may raise FootfallError."""

    def take_update(self) -> PreviewUpdate: ...

    def in_force(self) -> InForce: ...

    def save(self, geometry: Geometry, tag: str) -> None:
        """Store this, and count with it, unless the geometry with that tag has been replaced meanwhile."""

    def add_check_count(self, check: CheckCount) -> None: ...

    def findings(self) -> list[Finding]: ...

    def close(self) -> None: ...
