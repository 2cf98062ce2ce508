"""A site's zones, flows between lines, walking speed and heat maps, for a whole period."""

from typing import Any, NamedTuple

import msgspec
import numpy as np
from sqlalchemy import BigInteger, Connection, Select, case, cast, func, select

from footfall.report.heat import HeatMap, heat_maps
from footfall_tools.report.changes import View
from footfall_tools.report.period import Period
from footfall_tools.report.queries import in_quarter_of, within
from footfall_tools.store import schema
from footfall_tools.store.columns import FLOAT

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


def read_activity(connection: Connection, site: str, period: Period, view: View | None) -> SiteActivity:
    """The heat maps are of one view, since a place in one picture is another place in the next."""
    zones, trips, speeds = (connection.execute(query(site, period)).all() for query in (_zones, _trips, _speeds))
    tracks = connection.scalars(_tracks(site, period, view)).all() if view else []
    flows: dict[str, dict[str, int]] = {}
    for origin, destination, people in trips:
        flows.setdefault(origin, {})[destination] = int(people)
    paths = (np.array(msgspec.json.decode(path), float) for path in tracks)
    return SiteActivity(
        {name: ZoneFigures(*figures) for name, *figures in zones},
        flows,
        list(map(tuple, speeds)),
        len(tracks),
        heat_maps(path for path in paths if len(path) and np.abs(path).max() < 1e9),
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


def _tracks(site: str, period: Period, view: View) -> Select:
    tracks, quarters = schema.tracks.columns, schema.quarters.columns
    counted = select(quarters.site).where(quarters.site == site)
    usable = counted.where(in_quarter_of(view.device, cast(tracks.start_s, BigInteger))).exists()
    in_view = (tracks.device == view.device) & (tracks.start_s >= view.since_s)
    paths = within(schema.tracks, site, period, tracks.path).where(in_view, usable)
    return paths.order_by(tracks.start_s.desc()).limit(MOST_TRACKS)


def _ratio(amount: Any, weight: Any) -> Any:
    """Of two columns' sums; null if there is no weight."""
    return func.sum(amount) / func.nullif(func.sum(weight), 0, type_=FLOAT)
