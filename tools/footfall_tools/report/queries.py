"""What the report's queries share."""

from typing import Any, TypeVar

import msgspec
from sqlalchemy import Connection, Select, Table, select

from footfall_tools.report.period import Period
from footfall_tools.store.schema import latest

Kind = TypeVar("Kind")


def within(table: Table, site: str, period: Period, *columns: Any) -> Select:
    """Selects from the site's rows that start in the period: these columns, or else all."""
    start_s = table.c.start_s
    return select(*columns or table.c).where(table.c.site == site, start_s >= period.start_s, start_s < period.end_s)


def latest_messages(connection: Connection, site: str, topic: str, kind: type[Kind]) -> list[Kind]:
    """One from each of the site's devices, oldest first."""
    texts = select(latest.c.message).where(latest.c.site == site, latest.c.topic == topic).order_by(latest.c.received_s)
    return [msgspec.json.decode(text, type=kind) for text in connection.scalars(texts)]
