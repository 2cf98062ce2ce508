"""Reads the list of a fleet's devices from a CSV file."""

import csv
import difflib
import io
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from footfall.base.errors import FootfallError
from footfall.site.camera import CameraSettings
from footfall.site.device import DeviceSettings

LARGEST_FILE_MB = 5
COLLECTORS_LIST = "device-sites.csv"  # beside the collector's login
COLUMNS = ("id", "site", "source", "geometry", "replaces")


class ListedDevice(NamedTuple):
    """One row of the list. A blank cell is an empty string, or None for `geometry`."""

    id: str
    site: str
    source: str
    geometry: Path | None
    replaces: str
    retired: bool = False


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
    entries = [entry for _, entry in _entries(path)]
    by_id = {entry.id: entry for entry in entries}
    for entry in entries:
        first, seen = entry, set()
        while not first.site and first.replaces in by_id and first.id not in seen:
            seen.add(first.id)
            first = by_id[first.replaces]
        sites[entry.id].add(first.site or first.id)
    return dict(sites)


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
    for number, row in _rows(path):
        try:
            yield number, _read_entry(row, path.parent)
        except ValueError as error:
            raise FootfallError(f"{path}, line {number}: {error}") from None


def _read_entry(row: dict[str, str], folder: Path) -> ListedDevice:
    device, site, source, geometry, replaces = (row.get(column, "") for column in COLUMNS)
    DeviceSettings(id=device, site=site)
    DeviceSettings(id=replaces or device)
    CameraSettings(source or "picamera")
    return ListedDevice(device, site, source, folder / geometry if geometry else None, replaces)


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


def _rows(path: Path) -> list[tuple[int, dict[str, str]]]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            text = file.read(LARGEST_FILE_MB * 10**6 + 1)
    except OSError as error:
        raise FootfallError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise FootfallError(f'{path} is not UTF-8 text: save it as "CSV UTF-8"') from None
    if len(text) > LARGEST_FILE_MB * 10**6:
        raise FootfallError(f"{path} is larger than the limit of {LARGEST_FILE_MB} MB")
    for delimiter in ",;\t":
        rows = _split(text, delimiter, path, strict=False)
        for index, (_, cells) in enumerate(rows):
            if "id" in (header := [cell.lower() for cell in cells]):
                return _by_column(header, _split(text, delimiter, path, strict=True)[index + 1 :], path)
    raise FootfallError(f"{path} has no header row with the column id")


def _split(text: str, delimiter: str, path: Path, strict: bool) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        return [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise FootfallError(f"{path}, line {reader.line_num}: {error}; check its quotation marks") from None


def _by_column(header: list[str], rows: list[tuple[int, list[str]]], path: Path) -> list[tuple[int, dict[str, str]]]:
    for name in filter(None, header):
        if name in COLUMNS and header.count(name) > 1:
            raise FootfallError(f"{path} has two columns named {name}")
        if name not in COLUMNS:
            if close := difflib.get_close_matches(name, COLUMNS, n=1, cutoff=0.75):
                raise FootfallError(f"{path} has a column {name!r}: did you mean {close[0]}?")
            print(f"{path}: the column {name[:40]!r} is not read.", file=sys.stderr)
    named = []
    for number, cells in rows:
        if any(cell and (index >= len(header) or not header[index]) for index, cell in enumerate(cells)):
            raise FootfallError(f"{path}, line {number}: a value has no column; put quotes round text with a comma")
        if any(cells) and [cell.lower() for cell in cells] != header:
            named.append((number, dict(zip(header, cells, strict=False))))
    return named
