"""The lines and zones of each revision that has been in force at a site, oldest first."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, select

from footfall.link.messages import GeometryInForce
from footfall.site.geometry import Line, Zone
from footfall_tools.store import site_tables
from footfall_tools.store.inserts import Row
from footfall_tools.store.schema import QUARTER_S

MOST_DRAWINGS = 200  # of one site; more keeps older labels, and makes each change of geometry slower to store


class Drawing(NamedTuple):
    device: str
    revision: int
    from_s: int  # 0, unless the device lost its history and gave this number to other lines from that quarter on
    views_confirmed: int
    lines: tuple[Line, ...]
    zones: tuple[Zone, ...] = ()

    @property
    def key(self) -> tuple[str, int, int]:
        return self.device, self.revision, self.from_s


def read_drawings(connection: Connection, site: str) -> list[Drawing]:
    table = site_tables.drawings.columns
    rows = connection.execute(select(*table[Drawing._fields]).where(table.site == site).order_by(table.position))
    return [
        Drawing(device, revision, from_s, views, _decode_lines(lines), _decode_zones(zones))
        for device, revision, from_s, views, lines, zones in rows
    ]


def drawing_rows(site: str, drawings: Sequence[Drawing]) -> list[Row]:
    return [
        (site, position, *one.key, one.views_confirmed, _encode(one.lines), _encode(one.zones))
        for position, one in enumerate(drawings)
    ]


def with_message(drawings: Sequence[Drawing], message: GeometryInForce, now_s: float) -> list[Drawing]:
    """A message that comes again changes nothing."""
    geometry, device = message.whole_geometry, message.device
    current = Drawing(device, message.revision, 0, message.views_confirmed, geometry.lines, geometry.zones)
    merged = _with_current(list(drawings), current, int(now_s // QUARTER_S) * QUARTER_S)
    for earlier in message.earlier[-MOST_DRAWINGS:]:
        own = [(position, one.revision) for position, one in enumerate(merged) if one.device == device]
        if earlier.revision < message.revision and all(revision != earlier.revision for _, revision in own):
            position = next(position for position, revision in own if revision > earlier.revision)
            merged.insert(position, Drawing(device, earlier.revision, 0, earlier.views_confirmed, earlier.lines))
    return merged[-MOST_DRAWINGS:]


def _with_current(drawings: list[Drawing], current: Drawing, quarter_s: int) -> list[Drawing]:
    own = [one for one in drawings if one.device == current.device]
    if known := next((one for one in reversed(own) if one.revision == current.revision), None):
        redrawn = _ends(known) != _ends(current)
        current = current._replace(from_s=max(quarter_s, known.from_s) if redrawn else known.from_s)
    if own and own[-1].key == current.key:  # at most its labels and bearings are new
        return [current if one is own[-1] else one for one in drawings]
    return [*(one for one in drawings if one.key != current.key), current]


def _ends(drawing: Drawing) -> list[Row]:
    return [(line.name, line.start, line.end) for line in drawing.lines]


def _encode(shapes: object) -> str:
    return msgspec.json.encode(shapes).decode()


_decode_lines = msgspec.json.Decoder(tuple[Line, ...]).decode
_decode_zones = msgspec.json.Decoder(tuple[Zone, ...]).decode
