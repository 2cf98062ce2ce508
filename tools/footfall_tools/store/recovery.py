"""Finds the cyclists and doubt that a 0.1.0 collector kept in newer devices' records, but never summed."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, case, func, literal_column, select

from footfall_tools.store import schema
from footfall_tools.store.doubt import add_doubt
from footfall_tools.store.inserts import insert
from footfall_tools.store.quarters import quarter_rows
from footfall_tools.store.validation import Record, read_record

RECORDS_AT_ONCE = 1000  # more is faster, and takes more memory
SAME_S = "1e-6"  # sums of the same times in another order differ by less than this

_records = schema.records.columns
_NEWER = _records.message.contains('"cyclists"') | _records.message.contains('"doubted_s"', autoescape=True)


def recover_cyclists_and_doubt(connection: Connection) -> None:
    """Pedestrians' figures are not changed."""
    for device in connection.scalars(select(_records.device).where(_NEWER).distinct()).all():
        insert(connection, schema.quarters, quarter_rows(_read(connection, device)), _fill_in)
        add_doubt(connection, _read(connection, device))


def _read(connection: Connection, device: str) -> Iterator[Record]:
    """A record whose new fields are not valid is left out, and so its cyclists stay unknown."""
    messages = select(_records.message).where(_records.device == device, _NEWER)
    with connection.execute(messages.execution_options(yield_per=RECORDS_AT_ONCE)) as result:
        for message in result.scalars():
            with suppress(ValueError):
                yield read_record(message.encode(), device)


def _fill_in(stored: Any, found: Any) -> dict[str, Any]:
    """The cyclists are whole only if the records that were found account for all of the stored row."""
    same_time = func.abs(stored.observed_s - found.observed_s) < literal_column(SAME_S)
    whole = same_time & (stored.inward + stored.outward == found.inward + found.outward)
    cyclists = {name: case((whole, found[name])) for name in ("cyclists_inward", "cyclists_outward")}
    return cyclists | {"doubted_s": found.doubted_s}
