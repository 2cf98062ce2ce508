"""Writes the files that are published: GeoJSON, and the open mobility-count schema."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from sqlalchemy import Connection

from footfall.base.errors import FootfallError
from footfall_tools.fleet.device_list import ListedDevice, read_placed
from footfall_tools.report.command import open_draft
from footfall_tools.report.flows import SiteFlows
from footfall_tools.report.geojson import site_feature, write_features
from footfall_tools.report.open_data import FILES, OpenData
from footfall_tools.report.period import Step
from footfall_tools.report.reading import read_site
from footfall_tools.report.selection import Selection
from footfall_tools.store.database import Database
from footfall_tools.store.positions import read_bearings, read_positions

GEOJSON = "sites.geojson"
MOST_NAMED = 10
POSITION_ADVICE = "Give latitude and longitude in the site file, or in a list with --devices"
UNPLACED = f"These sites have no position, so they are not in the CSV files: {{}}. {POSITION_ADVICE}."
MISFITS = (
    "These sites have a listed bearing that fits no one line, so it is not used: {}. Name the line, as in gate=90."
)


def write_export(
    database: Database, folder: Path, selection: Selection, step: Step, device_list: Path | None
) -> list[str]:
    """Returns what to tell the user. What the device list says is preferred to what the database has."""
    listed: dict[str, list[ListedDevice]] = defaultdict(list)
    for entry in read_placed(device_list) if device_list else ():
        listed[entry.site].append(entry)
    with database.transaction() as connection, ExitStack() as stack:
        names, period = selection.resolve(connection)
        positions = read_positions(connection)
        positions |= {one.site: one.position for entries in listed.values() for one in entries if one.position}
        if not positions.keys() & names:
            raise FootfallError(f"no site has a position. {POSITION_ADVICE}")
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FootfallError(f"cannot make the folder {folder}: {error.strerror}") from None
        open_data = OpenData(connection, [open_draft(stack, folder / name) for name in FILES], period, step)
        features, misfits = [], []
        for name in names:
            site, position = read_site(connection, name, period), positions.get(name)
            bearings = _bearings(connection, site, listed[name])
            if site.lines and any(len(_listed_bearings(site, one)) < len(one.bearings) for one in listed[name]):
                misfits.append(name)
            features.append(site_feature(site, position, bearings, period))
            if position:
                open_data.add(site, position, bearings)
        write_features(open_draft(stack, folder / GEOJSON), features)
    return [
        f"Wrote {', '.join([GEOJSON, *FILES])} in {folder}: {period.first} to {period.last}, in {period.zone}.",
        *_naming(UNPLACED, [name for name in names if name not in positions]),
        *_naming(MISFITS, misfits),
        *open_data.notices(),
        *selection.idle_exclusions(period),
    ]


def _bearings(connection: Connection, site: SiteFlows, listed: list[ListedDevice]) -> dict[str, float]:
    bearings = read_bearings(connection, site.name)
    for entry in listed:
        bearings |= _listed_bearings(site, entry)
    return bearings


def _listed_bearings(site: SiteFlows, entry: ListedDevice) -> dict[str, float]:
    return entry.bearings_for([line.name for line in site.lines])


def _naming(notice: str, names: list[str]) -> Iterator[str]:
    if names:
        more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
        named = ", ".join(map(repr, names[:MOST_NAMED]))
        yield notice.format(named + more)
