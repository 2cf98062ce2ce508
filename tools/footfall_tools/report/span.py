"""Finds the sites that have counts, and the days that a report covers by default."""

import time
from collections.abc import Callable
from datetime import date, datetime, timedelta, tzinfo
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, case, func, select, true

from footfall.site.device import DAY_S
from footfall_tools.store.schema import quarters
from footfall_tools.store.site_tables import survey_quarters

DEFAULT_DAYS = 28
# A count that is dated further ahead of this computer's clock comes from a wrong clock.
UNSYNCED_AHEAD_S, SYNCED_AHEAD_S = DAY_S, 366 * DAY_S

COUNTED = (quarters, survey_quarters)  # each is asked by itself, so that its index is used

Condition = Callable[[Any], ColumnElement[bool]]  # on a table's columns


def site_names(connection: Connection) -> list[str]:
    return sorted({name for table in COUNTED for name in _site_names(connection, table)})


def line_history(connection: Connection, site: str, line: str) -> tuple[int, bool]:
    """The start of the line's first quarter, and whether a device has ever counted it."""
    by_device, surveyed = (
        _end_s(connection, table, site, lambda row: row.line == line, newest=False) for table in COUNTED
    )
    return min(by_device + surveyed), bool(by_device)


def choose_days(
    connection: Connection, sites: list[str], first: date | None, last: date | None, zone: tzinfo
) -> tuple[date, date]:
    """Fills in the days that were not given. A clock that is years ahead or behind moves neither of them."""
    if not last:
        ends_s = _ends_s(connection, sites, lambda row: ~_is_ahead(row), newest=True)
        ends_s = ends_s or _ends_s(connection, sites, lambda _: true(), newest=True)
        last = max(datetime.fromtimestamp(max(ends_s), zone).date(), first or date.min)
    if not first:
        earliest = max(last, date(1970, 1, 1)) - timedelta(days=DEFAULT_DAYS - 1)
        earliest_s = int(datetime.combine(earliest, datetime.min.time(), zone).timestamp())
        starts_s = _ends_s(
            connection, sites, lambda row: (row.unsynced == 0) | (row.start_s >= earliest_s), newest=False
        )
        oldest = datetime.fromtimestamp(min(starts_s), zone).date() if starts_s else earliest
        first = min(last, max(oldest, earliest, date(1970, 1, 1)))
    return first, last


def misdated_s(connection: Connection, site: str, after_s: int) -> int | None:
    """The newest quarter of the site that a wrong clock has put in the future, if it is not before `after_s`."""
    ends_s = _ends_s(connection, [site], lambda row: _is_ahead(row) & (row.start_s >= after_s), newest=True)
    return max(ends_s, default=None)


def _site_names(connection: Connection, table: Table) -> list[str]:
    """The query jumps along the index from one site to the next, so it does not scan the table."""
    first = select(func.min(table.c.site).label("site"))
    found = first.cte("found", recursive=True)
    following = first.where(table.c.site > found.c.site).scalar_subquery()
    found = found.union_all(select(following).where(found.c.site.is_not(None)))
    return list(connection.scalars(select(found).where(found.c.site.is_not(None))))


def _is_ahead(row: Any) -> ColumnElement[bool]:
    now_s = int(time.time())
    allowed_s = case((row.unsynced == 1, UNSYNCED_AHEAD_S), else_=SYNCED_AHEAD_S)
    return (row.start_s > now_s) & (row.start_s - now_s > allowed_s)


def _ends_s(connection: Connection, sites: list[str], condition: Condition, *, newest: bool) -> list[int]:
    """For each site and table that has such quarters, the start of the newest or the oldest."""
    return [
        start_s for site in sites for table in COUNTED for start_s in _end_s(connection, table, site, condition, newest)
    ]


def _end_s(connection: Connection, table: Table, site: str, condition: Condition, newest: bool) -> list[int]:
    start_s = table.c.start_s
    matching = select(start_s).where(table.c.site == site, condition(table.c))
    return list(connection.scalars(matching.order_by(start_s.desc() if newest else start_s).limit(1)))
