"""Works out the figures of an upgraded database again, by today's rules, from the messages that it holds."""

import logging
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec
from sqlalchemy import Connection, delete, select, text

from footfall_tools.store import schema, validation
from footfall_tools.store.admission import Admission
from footfall_tools.store.inserts import Row
from footfall_tools.store.site_history import SiteHistory
from footfall_tools.store.summing import add_to_sums
from footfall_tools.store.validation import Record, read_record

log = logging.getLogger(__name__)

RECORDS_AT_ONCE = 1000  # more is faster, and takes more memory
SUMS = (schema.quarters, schema.doubt_quarters, schema.zone_quarters, schema.trip_quarters, schema.walk_quarters)
LEFT_OUT = "A stored record of %s is left out of the figures: %.200r"
KEY = "device, epoch, seq, part"
# Of the records that start together, the longest stays, and then that of the device that sent most of the epoch.
OVERLAPPING = f"""SELECT {KEY}, seq_last, message FROM records JOIN (
    SELECT {KEY}, max(seq_last) OVER (
        PARTITION BY epoch ORDER BY seq, seq_last DESC, sent DESC, device, part
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ) AS reached
    FROM records JOIN (SELECT device, epoch, count(*) AS sent FROM records GROUP BY device, epoch) AS senders
        USING (device, epoch)
) AS earlier USING ({KEY}) WHERE seq <= reached"""


def rebuild_figures(connection: Connection) -> None:
    """0.1.0 stored what each copy of a card sent. Such records are taken out, and admitted as if they had just come."""
    for table in SUMS:
        connection.execute(delete(table))
    connection.execute(text(f"CREATE TABLE footfall_overlapping AS {OVERLAPPING}"))
    connection.execute(text(f"DELETE FROM records WHERE ({KEY}) IN (SELECT {KEY} FROM footfall_overlapping)"))
    for records in _read_in_groups(connection, "records"):
        add_to_sums(connection, records)
    for records in _read_in_groups(connection, "footfall_overlapping ORDER BY epoch, seq, seq_last DESC, device"):
        _admit(connection, records)
    connection.execute(text("DROP TABLE footfall_overlapping"))
    _begin_site_history(connection)


def _admit(connection: Connection, records: list[Record]) -> None:
    while records:
        admission = Admission(connection, time.time())
        admission.admit(records, at_least_one=True)
        for record, reason in admission.refused:
            log.warning(LEFT_OUT, record.counts.device, reason)
        records = admission.postponed


def _read_in_groups(connection: Connection, source: str) -> Iterator[list[Record]]:
    messages = text(f"SELECT device, message FROM {source}").execution_options(yield_per=RECORDS_AT_ONCE)
    with connection.execute(messages) as result:
        for rows in result.partitions(RECORDS_AT_ONCE):
            yield list(_read(map(tuple, rows)))


def _read(rows: Iterable[Row]) -> Iterator[Record]:
    for device, message in rows:
        try:
            yield read_record(message.encode(), device)
        except ValueError:
            try:
                yield read_record(_as_released(message), device)
            except (ValueError, RecursionError) as error:
                log.warning(LEFT_OUT, device, str(error))


def _as_released(message: str) -> bytes:
    """Without the fields that 0.1.0 stored but did not check, so that a fault in them does not cost the pedestrians."""
    fields = msgspec.json.decode(message)
    for name in ("doubted_s", "observed_only"):
        fields.pop(name, None)
    for line in fields["lines"].values():
        line.pop("cyclists", None)
    return msgspec.json.encode(fields)


def _begin_site_history(connection: Connection) -> None:
    latest = schema.latest.columns
    messages = select(*latest["device", "topic", "message", "received_s"]).where(latest.topic != "status")
    for device, topic, message, received_s in connection.execute(messages.order_by(latest.received_s)).all():
        history = SiteHistory(received_s)
        with suppress(ValueError):
            history.add(validation.read_message(message.encode(), validation.KINDS[topic], device))
        history.store(connection)
