"""Chooses the sites and the period of a report or an export."""

import difflib
from collections.abc import Sequence
from datetime import date, tzinfo
from typing import NamedTuple

from sqlalchemy import Connection

from footfall.base.errors import FootfallError
from footfall_tools.report.days import USUAL_CALENDAR, Calendar
from footfall_tools.report.period import Period
from footfall_tools.report.span import choose_days, site_names


class Selection(NamedTuple):
    """What the user asked for. What was not given is empty or None."""

    zone: tzinfo
    sites: Sequence[str] = ()
    first: date | None = None
    last: date | None = None
    calendar: Calendar = USUAL_CALENDAR

    def resolve(self, connection: Connection) -> tuple[list[str], Period]:
        names = choose_sites(site_names(connection), self.sites)
        return names, self.period(*choose_days(connection, names, self.first, self.last, self.zone))

    def period(self, first: date, last: date) -> Period:
        return Period(first, last, self.zone, self.calendar)

    def idle_exclusions(self, *periods: Period) -> list[str]:
        """A notice for each. It is no error, since one list of holidays may serve every month's report."""
        used = {one for period in periods for one in period.exclusions}
        return [f"--exclude {one} is in no period here." for one in self.calendar.exclusions if one not in used]


def choose_sites(known: list[str], wanted: Sequence[str]) -> list[str]:
    if not known:
        raise FootfallError("the database holds no counts yet")
    for name in wanted:
        if name not in known:
            nearest = ", ".join(map(repr, difflib.get_close_matches(name, known, n=5, cutoff=0)))
            raise FootfallError(f"the database has no site {name!r}; the nearest are {nearest}")
    return list(dict.fromkeys(wanted)) or known
