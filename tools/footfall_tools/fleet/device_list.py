"""Reads the list of a fleet's devices from a CSV file."""

import csv
import io
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Set
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from footfall.base.errors import FootfallError
from footfall.site.camera import CameraSettings
from footfall.site.device import DeviceSettings, Position
from footfall_tools.csv_files import read_number, read_rows

LARGEST_FILE_MB = 5
COLLECTORS_LIST = "device-sites.csv"  # beside the collector's login
COLUMNS = ("id", "site", "source", "geometry", "replaces", "latitude", "longitude", "bearing")


class ListedDevice(NamedTuple):
    """One row of the list. A blank cell is an empty string, or None for `geometry` and `position`."""

    id: str
    site: str
    source: str
    geometry: Path | None
    replaces: str
    position: Position | None
    bearings: dict[str, float]  # by line, or under "" if the list does not name the line
    retired: bool = False

    def bearings_for(self, lines: Collection[str]) -> dict[str, float]:
        """Those of its bearings that belong to these lines. One without a name belongs to a site's only line."""
        if "" in self.bearings and len(lines) == 1:
            return dict.fromkeys(lines, self.bearings[""])
        return {line: bearing for line, bearing in self.bearings.items() if line in lines}


def read_device_list(path: Path) -> list[ListedDevice]:
    """A device that is replaced gives its site to its successor, and is marked as retired if it is still listed."""
    entries: dict[str, ListedDevice] = {}
    for number, entry in _entries(path):
        if entry.id.lower() in entries:  # each gets a folder, and some file systems ignore case
            raise FootfallError(f"{path}, line {number}: the id {entry.id} is listed twice")
        entries[entry.id.lower()] = entry
    if not entries:
        raise FootfallError(f"{path} lists no device")
    return _in_order_of_replacement({entry.id: entry for entry in entries.values()}, path)


def in_service(path: Path) -> list[str]:
    return [entry.id for entry in read_device_list(path) if not entry.retired]


def read_sites(path: Path) -> dict[str, set[str]]:
    """Return the sites that each device may name. Here a device may have several rows, one for each site."""
    sites: dict[str, set[str]] = defaultdict(set)
    for entry in read_placed(path):
        sites[entry.id].add(entry.site)
    return dict(sites)


def read_placed(path: Path) -> Iterator[ListedDevice]:
    """Each row, with the site that it names, inherits, or has by default."""
    entries = [entry for _, entry in _entries(path)]
    by_id = {entry.id: entry for entry in entries}
    for entry in entries:
        first, seen = entry, set()
        while not first.site and first.replaces in by_id and first.id not in seen:
            seen.add(first.id)
            first = by_id[first.replaces]
        yield entry._replace(site=first.site or first.id)


def sites_file(sites: Mapping[str, Set[str]]) -> str:
    """The text that `read_sites` reads."""
    text = io.StringIO()
    rows = [(device, site) for device in sites for site in sorted(sites[device])]
    csv.writer(text, lineterminator="\n").writerows([("id", "site"), *rows])
    return text.getvalue()


class ListedSites:
    """Follows a list as its file changes."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamp = self._read_stamp()
        self.sites = read_sites(path)

    def refresh(self) -> None:
        """Raises FootfallError once for each change that cannot be read, and keeps the sites."""
        if (stamp := self._read_stamp()) != self._stamp:
            self._stamp = stamp
            self.sites = read_sites(self._path)

    def _read_stamp(self) -> tuple[int, int] | None:
        with suppress(OSError):
            found = self._path.stat()
            return found.st_ctime_ns, found.st_size
        return None


def _entries(path: Path) -> Iterator[tuple[int, ListedDevice]]:
    for number, row in read_rows(path, COLUMNS, ["id"], LARGEST_FILE_MB):
        try:
            yield number, _read_entry(row, path.parent)
        except ValueError as error:
            raise FootfallError(f"{path}, line {number}: {error}") from None


def _read_entry(row: dict[str, str], folder: Path) -> ListedDevice:
    device, site, source, geometry, replaces = (row[column] for column in COLUMNS[:5])
    degrees: dict[str, Any] = {name: read_number(row[name], name) for name in ("latitude", "longitude") if row[name]}
    position = DeviceSettings(id=device, site=site, **degrees).position
    DeviceSettings(id=replaces or device)
    CameraSettings(source or "picamera")
    path = folder / geometry if geometry else None
    return ListedDevice(device, site, source, path, replaces, position, _read_bearings(row["bearing"]))


def _read_bearings(cell: str) -> dict[str, float]:
    parts = [part.rpartition("=") for part in cell.split(";") if part.strip()]
    bearings = {line.strip(): read_number(degrees.strip(), "a bearing") for line, _, degrees in parts}
    if len(bearings) < len(parts) or ("" in bearings and len(bearings) > 1):
        raise ValueError("bearing must be one number, or name each line once, as in gate=90; door=180")
    if not all(0 <= bearing <= 360 for bearing in bearings.values()):
        raise ValueError("a bearing must be from 0 to 360 degrees")
    return bearings


def _in_order_of_replacement(entries: dict[str, ListedDevice], path: Path) -> list[ListedDevice]:
    successors: dict[str, str] = {}
    for entry in entries.values():
        if entry.replaces and successors.setdefault(entry.replaces, entry.id) != entry.id:
            raise FootfallError(f"{path}: {successors[entry.replaces]} and {entry.id} both replace {entry.replaces}")
    ordered: dict[str, ListedDevice] = {}  # each after the one that it replaces
    for first in (entry for entry in entries.values() if entry.replaces not in entries):
        name: str | None = first.id
        while name:
            ordered[name] = entries[name]._replace(retired=name in successors)
            name = successors.get(name)
    if circle := [name for name in entries if name not in ordered]:
        raise FootfallError(f"{path}: {circle[0]} replaces itself, or a device that replaces it")
    return list(ordered.values())
