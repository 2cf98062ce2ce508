"""What the report's queries share."""

from typing import Any

from sqlalchemy import ColumnElement, Select, Table, and_, select

from footfall_tools.report.period import Period
from footfall_tools.store.schema import QUARTER_S, quarters
from footfall_tools.store.site_tables import directions


def within(table: Table, site: str, period: Period, *columns: Any) -> Select:
    """Selects from the site's rows that start in the period: these columns, or else all."""
    start_s = table.c.start_s
    return select(*columns or table.c).where(table.c.site == site, start_s >= period.start_s, start_s < period.end_s)


def in_quarter_of(device: Any, at_s: Any) -> ColumnElement[bool]:
    """Picks the device's rows of `quarters` for a time in whole seconds. It has none if nothing then was usable."""
    return and_(quarters.c.device == device, quarters.c.start_s <= at_s, quarters.c.start_s > at_s - QUARTER_S)


def means(site: Any, device: Any, at_s: Any) -> ColumnElement[bool]:
    """Picks the rows of `directions` that say what a device's counts meant at a site and time."""
    meant = directions.columns
    return and_(meant.site == site, meant.device == device, meant.from_s <= at_s, meant.until_s > at_s)
