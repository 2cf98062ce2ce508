"""Keeps what `geometry` and `checks` messages say with the site that they name, since `latest` forgets it."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec
from sqlalchemy import Connection, delete

from footfall.counting.checks import MOST_CHECKS
from footfall.link.messages import Checks, GeometryInForce, Message
from footfall.site.geometry import Geometry
from footfall_tools.store import site_tables, validation
from footfall_tools.store.directions import direction_rows
from footfall_tools.store.drawings import drawing_rows, read_drawings, with_message
from footfall_tools.store.inserts import Row, insert
from footfall_tools.store.positions import store_position
from footfall_tools.store.surveys import follow_labels


class SiteHistory:
    def __init__(self, now_s: float) -> None:
        self._now_s = now_s
        self._geometries: dict[str, list[GeometryInForce]] = defaultdict(list)
        self._checks: dict[Row, Row] = {}

    def add(self, message: Message) -> None:
        """Other kinds of message are ignored. Raises ValueError if the database could not hold it."""
        if isinstance(message, GeometryInForce):
            validation.check_numbers(message.revision, message.views_confirmed)
            for earlier in message.earlier:
                validation.check_numbers(earlier.revision, earlier.views_confirmed)
                Geometry(lines=earlier.lines)  # it checks their number and their names
            self._geometries[message.site].append(message)
        elif isinstance(message, Checks):
            for row in _check_rows(message, self._now_s):
                self._checks.setdefault(row[:2], row)

    def store(self, connection: Connection) -> None:
        """The transaction must be exclusive, since a site's drawings are read and then replaced."""
        insert(connection, site_tables.check_counts, self._checks.values())
        for site, messages in self._geometries.items():
            _add_drawings(connection, site, messages, self._now_s)
            for message in messages:
                if message.position:
                    store_position(connection, site, message.device, message.position, self._now_s)


def _add_drawings(connection: Connection, site: str, messages: Iterable[GeometryInForce], now_s: float) -> None:
    drawings = stored = read_drawings(connection, site)
    for message in messages:
        drawings = with_message(drawings, message, now_s)
    if drawings != stored:
        for table, rows in ((site_tables.drawings, drawing_rows), (site_tables.directions, direction_rows)):
            connection.execute(delete(table).where(table.c.site == site))
            insert(connection, table, rows(site, drawings))
        follow_labels(connection, site)


def _check_rows(message: Checks, now_s: float) -> Iterator[Row]:
    for check in message.checks[-MOST_CHECKS:]:
        made_s = None
        with suppress(ValueError):
            made_s = int(validation.read_span(check.time, check.time)[0])
        digest = hashlib.sha256(msgspec.json.encode(check.made_at(""))).hexdigest()[:32]
        yield message.device, digest, message.site, now_s, msgspec.json.encode(check).decode(), made_s
