"""Works out the figures of an upgraded database again, by today's rules, from the messages that it holds."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec
from sqlalchemy import Connection, delete, select

from footfall_tools.store import schema, validation
from footfall_tools.store.inserts import Row
from footfall_tools.store.site_history import SiteHistory
from footfall_tools.store.summing import add_to_sums
from footfall_tools.store.validation import Record, read_record

log = logging.getLogger(__name__)

RECORDS_AT_ONCE = 1000  # more is faster, and takes more memory
SUMS = (schema.quarters, schema.doubt_quarters, schema.zone_quarters, schema.trip_quarters, schema.walk_quarters)


def rebuild_figures(connection: Connection) -> None:
    for table in SUMS:
        connection.execute(delete(table))
    messages = select(schema.records.c.device, schema.records.c.message)
    with connection.execute(messages.execution_options(yield_per=RECORDS_AT_ONCE)) as result:
        for rows in result.partitions():
            add_to_sums(connection, _read(map(tuple, rows)))
    _begin_site_history(connection)


def _read(rows: Iterable[Row]) -> Iterator[Record]:
    for device, text in rows:
        try:
            yield read_record(text.encode(), device)
        except ValueError:
            try:
                yield read_record(_as_released(text), device)
            except (ValueError, RecursionError) as error:
                log.warning("A stored record of %s is left out of the figures: %.200r", device, str(error))


def _as_released(text: str) -> bytes:
    """Without the fields that 0.1.0 stored but did not check, so that a fault in them does not cost the pedestrians."""
    message = msgspec.json.decode(text)
    for name in ("doubted_s", "observed_only"):
        message.pop(name, None)
    for line in message["lines"].values():
        line.pop("cyclists", None)
    return msgspec.json.encode(message)


def _begin_site_history(connection: Connection) -> None:
    latest = schema.latest.columns
    messages = select(*latest["device", "topic", "message", "received_s"]).where(latest.topic != "status")
    for device, topic, text, received_s in connection.execute(messages.order_by(latest.received_s)).all():
        history = SiteHistory(received_s)
        with suppress(ValueError):
            history.add(validation.read_message(text.encode(), validation.KINDS[topic], device))
        history.store(connection)
