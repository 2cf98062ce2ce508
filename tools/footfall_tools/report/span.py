"""Finds the sites that have counts, and the days that a report covers by default."""

import time
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, Connection, case, func, select, true

from footfall.site.device import DAY_S
from footfall_tools.store.schema import quarters

DEFAULT_DAYS = 28
# A count that is dated further ahead of this computer's clock comes from a wrong clock.
UNSYNCED_AHEAD_S, SYNCED_AHEAD_S = DAY_S, 366 * DAY_S

_start_s, _unsynced = quarters.c.start_s, quarters.c.unsynced == 1


def site_names(connection: Connection) -> list[str]:
    """The query jumps along the index from one site to the next, so it does not scan the table."""
    first = select(func.min(quarters.c.site).label("site"))
    found = first.cte("found", recursive=True)
    following = first.where(quarters.c.site > found.c.site).scalar_subquery()
    found = found.union_all(select(following).where(found.c.site.is_not(None)))
    return list(connection.scalars(select(found).where(found.c.site.is_not(None))))


def choose_days(
    connection: Connection, sites: list[str], first: date | None, last: date | None, zone: ZoneInfo
) -> tuple[date, date]:
    """Fills in the days that were not given. A clock that is years ahead or behind moves neither of them."""
    if not last:
        ends_s = _ends_s(connection, sites, ~_is_ahead(), newest=True) or _ends_s(
            connection, sites, true(), newest=True
        )
        last = max(datetime.fromtimestamp(max(ends_s), zone).date(), first or date.min)
    if not first:
        earliest = max(last, date(1970, 1, 1)) - timedelta(days=DEFAULT_DAYS - 1)
        earliest_s = int(datetime.combine(earliest, datetime.min.time(), zone).timestamp())
        starts_s = _ends_s(connection, sites, ~_unsynced | (_start_s >= earliest_s), newest=False)
        oldest = datetime.fromtimestamp(min(starts_s), zone).date() if starts_s else earliest
        first = min(last, max(oldest, earliest, date(1970, 1, 1)))
    return first, last


def misdated_s(connection: Connection, site: str, after_s: int) -> int | None:
    """The newest quarter of the site that a wrong clock has put in the future, if it is not before `after_s`."""
    return max(_ends_s(connection, [site], _is_ahead() & (_start_s >= after_s), newest=True), default=None)


def _is_ahead() -> ColumnElement[bool]:
    now_s = int(time.time())
    return (_start_s > now_s) & (_start_s - now_s > case((_unsynced, UNSYNCED_AHEAD_S), else_=SYNCED_AHEAD_S))


def _ends_s(connection: Connection, sites: list[str], condition: ColumnElement[bool], *, newest: bool) -> list[int]:
    """For each site that has such quarters, the start of the newest or the oldest."""
    end = select(_start_s).where(condition).order_by(_start_s.desc() if newest else _start_s).limit(1)
    return [start_s for site in sites for start_s in connection.scalars(end.where(quarters.c.site == site))]
