"""A site's zones, flows between lines, walking speed, heat maps and check counts, for a whole period."""

from typing import NamedTuple

import msgspec
import numpy as np

from footfall.counting.checks import CheckCount
from footfall.link.messages import Checks, GeometryInForce
from footfall.report.heat import HeatMap, heat_maps
from footfall.site.geometry import Geometry
from footfall_tools.report.period import Period
from footfall_tools.store.database import Database

MOST_TRACKS = 5000  # the newest, for the heat maps; more changes the picture little, and takes longer

WITHIN = "WHERE site = $1 AND start_s >= $2 AND start_s < $3"
ZONES = f"""SELECT zone, sum(entered), sum(person_s) / nullif(sum(watched_s), 0),
    max(CASE WHEN watched_s > 0 THEN peak END), sum(dwell_s) / nullif(sum(departed), 0)
    FROM zone_quarters {WITHIN} GROUP BY zone ORDER BY zone"""
TRIPS = f"SELECT origin, destination, sum(people) FROM trip_quarters {WITHIN} GROUP BY origin, destination"
SPEEDS = f"""SELECT sum(walked_m) / nullif(sum(walking_s), 0), sum(walking_s), basis
    FROM walk_quarters {WITHIN} GROUP BY basis ORDER BY basis"""
TRACKS = f"SELECT path FROM tracks {WITHIN} ORDER BY start_s DESC LIMIT {MOST_TRACKS}"
LATEST = "SELECT message FROM latest WHERE site = $1 AND topic = $2 ORDER BY received_s"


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
    with database.transaction():
        zones, trips, speeds, tracks = (
            database.run(query, site, period.start_s, period.end_s) for query in (ZONES, TRIPS, SPEEDS, TRACKS)
        )
        geometries, checks = (database.run(LATEST, site, topic) for topic in ("geometry", "checks"))
    flows: dict[str, dict[str, int]] = {}
    for origin, destination, people in trips:
        flows.setdefault(origin, {})[destination] = int(people)
    paths = (np.array(msgspec.json.decode(path), float) for (path,) in tracks)
    return SiteActivity(
        {name: ZoneFigures(*figures) for name, *figures in zones},
        flows,
        speeds,
        len(tracks),
        heat_maps(path for path in paths if len(path) and np.abs(path).max() < 1e9),
        msgspec.json.decode(geometries[-1][0], type=GeometryInForce).geometry if geometries else None,
        [check for (text,) in checks for check in msgspec.json.decode(text, type=Checks).checks],
    )
