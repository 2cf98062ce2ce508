"""Chooses a report's sites and period, and writes its files."""

import difflib
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from footfall.base.durable import replacing
from footfall.base.errors import FootfallError
from footfall_tools.report.flows import read_site, site_names, stored_span_s
from footfall_tools.report.page import write_page
from footfall_tools.report.period import Period, Step
from footfall_tools.report.table import write_csv
from footfall_tools.store.database import Database

DEFAULT_DAYS = 28


def write_report(
    database: Database,
    outputs: Sequence[Path],
    sites: Sequence[str],
    days: tuple[date | None, date | None],
    zone: ZoneInfo,
    step: Step,
) -> Period:
    for output in outputs:
        if output.suffix.lower() not in (".html", ".csv"):
            raise FootfallError(f"{output} must end in .html or .csv")
    names = _choose_sites(site_names(database), sites)
    oldest, newest = (datetime.fromtimestamp(at_s, zone).date() for at_s in stored_span_s(database, names))
    last = days[1] or max(newest, days[0] or newest)
    first = days[0] or min(last, max(oldest, max(last, oldest) - timedelta(days=DEFAULT_DAYS - 1)))
    period = Period(first, last, zone)
    for output in outputs:
        with replacing(output) as draft:
            if output.suffix.lower() == ".csv":
                with draft.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark to read UTF-8
                    write_csv(file, (read_site(database, name, period) for name in names), period, step)
            else:
                with draft.open("w", encoding="utf-8") as file:
                    write_page(file, database, names, period)
    return period


def _choose_sites(known: list[str], wanted: Sequence[str]) -> list[str]:
    if not known:
        raise FootfallError("the database holds no counts yet")
    for name in wanted:
        if name not in known:
            nearest = ", ".join(map(repr, difflib.get_close_matches(name, known, n=5, cutoff=0)))
            raise FootfallError(f"the database has no site {name!r}; the nearest are {nearest}")
    return list(dict.fromkeys(wanted)) or known
