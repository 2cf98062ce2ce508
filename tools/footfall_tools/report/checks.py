"""Finds the site at which each check count was made. A device sends them all again when it is given another site."""

from collections import defaultdict
from typing import Any

import msgspec
from sqlalchemy import Connection, Select, select

from footfall.counting.checks import CheckCount, Tally
from footfall_tools.report.queries import in_quarter_of, means
from footfall_tools.store.schema import quarters
from footfall_tools.store.site_tables import check_counts, directions


def checks_by_site(connection: Connection, sites: list[str]) -> dict[str, list[CheckCount]]:
    """`sites` are all that have counts. Each site's checks are oldest first, and in today's directions."""
    stored = check_counts.columns
    was_there = _counting(stored.device, stored.made_s).where(quarters.c.site == stored.site).exists()
    placed: dict[str, tuple[bool, str, CheckCount]] = {}
    for row in connection.execute(select(check_counts, was_there.label("was_there")).order_by(stored.received_s)).all():
        check = msgspec.json.decode(row.result, type=CheckCount)
        site, certain = row.site, bool(check.site == row.site or (row.was_there and not check.site))
        if not certain and row.made_s is not None:
            counting = _counting(row.device, row.made_s).where(quarters.c.site.in_(sites))
            found = connection.scalar(counting.order_by(quarters.c.first_s.desc()).limit(1))
            site, certain = found or site, bool(found)
        # A copy of the card, or a new id, sends the same check under another device's name.
        if check.site in (None, site) and (row.digest not in placed or certain > placed[row.digest][0]):
            placed[row.digest] = (certain, site, _in_todays_directions(connection, check, site, row))
    by_site = defaultdict(list)
    for _, site, check in sorted(placed.values(), key=lambda one: one[2].time):
        by_site[site].append(check)
    return by_site


def _counting(device: Any, at_s: Any) -> Select:
    """The sites at which the device had begun to count in that quarter of an hour."""
    return select(quarters.c.site).where(in_quarter_of(device, at_s), quarters.c.first_s <= at_s)


def _in_todays_directions(connection: Connection, check: CheckCount, site: str, row: Any) -> CheckCount:
    flips = select(directions.c.line, directions.c.revision).where(means(site, row.device, row.made_s or 0))
    if (check.line, check.revision) not in map(tuple, connection.execute(flips.where(directions.c.flipped == 1)).all()):
        return check
    installer, device = (Tally(tally.outward, tally.inward) for tally in (check.installer, check.device))
    return msgspec.structs.replace(check, installer=installer, device=device)
