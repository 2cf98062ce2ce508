"""A site's zones, flows between lines, walking speed, heat maps and check counts, for a whole period."""

from typing import Any, NamedTuple

import msgspec
import numpy as np
from sqlalchemy import Select, case, func

from footfall.counting.checks import CheckCount
from footfall.link.messages import Checks, GeometryInForce
from footfall.report.heat import HeatMap, heat_maps
from footfall.site.geometry import Geometry
from footfall_tools.report.period import Period
from footfall_tools.report.queries import latest_messages, within
from footfall_tools.store import schema
from footfall_tools.store.columns import FLOAT
from footfall_tools.store.database import Database

MOST_TRACKS = 5000  # the newest, for the heat maps; more changes the picture little, and takes longer


class ZoneFigures(NamedTuple):
    entered: int
    mean_occupancy: float | None
    max_occupancy: int | None
    mean_dwell_s: float | None


class SiteActivity(NamedTuple):
    zones: dict[str, ZoneFigures]
    flows: dict[str, dict[str, int]]
    speeds: list[tuple]  # the mean, the seconds and the basis; there is one for each basis
    tracks: int
    maps: list[HeatMap]
    geometry: Geometry | None  # the newest
    checks: list[CheckCount]  # all of them, even from outside the period


def read_activity(database: Database, site: str, period: Period) -> SiteActivity:
    with database.transaction() as connection:
        zones, trips, speeds, tracks = (
            connection.execute(query(site, period)).all() for query in (_zones, _trips, _speeds, _tracks)
        )
        geometries = latest_messages(connection, site, "geometry", GeometryInForce)
        checks = latest_messages(connection, site, "checks", Checks)
    flows: dict[str, dict[str, int]] = {}
    for origin, destination, people in trips:
        flows.setdefault(origin, {})[destination] = int(people)
    paths = (np.array(msgspec.json.decode(path), float) for (path,) in tracks)
    return SiteActivity(
        {name: ZoneFigures(*figures) for name, *figures in zones},
        flows,
        list(map(tuple, speeds)),
        len(tracks),
        heat_maps(path for path in paths if len(path) and np.abs(path).max() < 1e9),
        geometries[-1].geometry if geometries else None,
        [check for message in checks for check in message.checks],
    )


def _zones(site: str, period: Period) -> Select:
    zones = schema.zone_quarters.columns
    occupancy, dwell_s = _ratio(zones.person_s, zones.watched_s), _ratio(zones.dwell_s, zones.departed)
    figures = (func.sum(zones.entered), occupancy, func.max(case((zones.watched_s > 0, zones.peak))), dwell_s)
    return within(schema.zone_quarters, site, period, zones.zone, *figures).group_by(zones.zone).order_by(zones.zone)


def _trips(site: str, period: Period) -> Select:
    trips = schema.trip_quarters.columns
    ends = (trips.origin, trips.destination)
    return within(schema.trip_quarters, site, period, *ends, func.sum(trips.people)).group_by(*ends)


def _speeds(site: str, period: Period) -> Select:
    walks = schema.walk_quarters.columns
    figures = (_ratio(walks.walked_m, walks.walking_s), func.sum(walks.walking_s), walks.basis)
    return within(schema.walk_quarters, site, period, *figures).group_by(walks.basis).order_by(walks.basis)


def _tracks(site: str, period: Period) -> Select:
    tracks = schema.tracks.columns
    return within(schema.tracks, site, period, tracks.path).order_by(tracks.start_s.desc()).limit(MOST_TRACKS)


def _ratio(amount: Any, weight: Any) -> Any:
    """Of two columns' sums; null if there is no weight."""
    return func.sum(amount) / func.nullif(func.sum(weight), 0, type_=FLOAT)
