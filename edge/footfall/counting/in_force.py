"""The geometry and the model that are being counted with."""

import msgspec

from footfall.site.geometry import Basis, Geometry, GeometrySource


class InForceSummary(msgspec.Struct, frozen=True):
    """What a stored record says of what was in force."""

    site: str = ""
    model: str = ""
    revision: int = 0
    lines: tuple[str, ...] = ()
    zones: tuple[str, ...] = ()
    speed_basis: Basis = "height"


class InForce(msgspec.Struct, frozen=True):
    geometry: Geometry
    model: str  # its name, as records give it
    revision: int | None  # None for a recording, whose geometry has no history
    source: GeometrySource
    place: str  # tells the user where the geometry is kept: its revision, or the name of a recording's site file

    def summary(self, site: str) -> InForceSummary:
        geometry = self.geometry
        lines, zones = tuple(line.name for line in geometry.lines), tuple(zone.name for zone in geometry.zones)
        return InForceSummary(site, self.model, self.revision or 0, lines, zones, geometry.scene.basis)
