"""Where each site is, and the compass bearings of its lines."""

from typing import Any

from msgspec import UNSET
from sqlalchemy import Connection, case, select

from footfall.site.bearings import opposite
from footfall.site.device import Position
from footfall_tools.store.drawings import read_drawings
from footfall_tools.store.inserts import insert
from footfall_tools.store.site_tables import positions, survey_quarters


def store_position(connection: Connection, site: str, device: str, position: Position, now_s: float) -> None:
    insert(connection, positions, [(site, device, position.latitude, position.longitude, now_s)], _move)


def read_positions(connection: Connection) -> dict[str, Position]:
    """Of a site's positions, the one that was changed last. A message that comes again is no change."""
    rows = connection.execute(select(*positions.c["site", "latitude", "longitude"]).order_by(positions.c.changed_s))
    return {site: Position(latitude, longitude) for site, latitude, longitude in rows}


def read_bearings(connection: Connection, site: str) -> dict[str, float]:
    """Of each line's `in` today: from its newest drawing, or else from the newest survey that gave one."""
    surveyed = survey_quarters.columns
    given = select(*surveyed["line", "bearing", "flipped"]).where(surveyed.site == site, surveyed.bearing.is_not(None))
    rows = connection.execute(given.order_by(surveyed.start_s))
    bearings = {line: opposite(bearing) if flipped else bearing for line, bearing, flipped in rows}
    bearings |= {line.name: line.bearing for drawing in read_drawings(connection, site) for line in drawing.lines}
    return {line: bearing for line, bearing in bearings.items() if bearing is not UNSET}


def _move(stored: Any, new: Any) -> dict[str, Any]:
    same = (stored.latitude == new.latitude) & (stored.longitude == new.longitude)
    changed_s = case((same, stored.changed_s), else_=new.changed_s)
    return {"latitude": new.latitude, "longitude": new.longitude, "changed_s": changed_s}
