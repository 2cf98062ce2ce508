"""Chooses a report's sites and period, and writes its files."""

import difflib
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from typing import TextIO
from zoneinfo import ZoneInfo

from footfall.base.durable import replacing
from footfall.base.errors import FootfallError
from footfall_tools.report.flows import SiteFlows
from footfall_tools.report.page import write_page
from footfall_tools.report.period import Period, Step
from footfall_tools.report.reading import read_site
from footfall_tools.report.span import choose_days, site_names
from footfall_tools.report.table import CsvTable
from footfall_tools.store.database import Database

ENCODINGS = {".html": "utf-8", ".csv": "utf-8-sig"}  # Excel needs the mark to read UTF-8


def write_report(
    database: Database,
    outputs: Sequence[Path],
    sites: Sequence[str],
    days: tuple[date | None, date | None],
    zone: ZoneInfo,
    step: Step,
) -> Period:
    for output in outputs:
        if output.suffix.lower() not in ENCODINGS:
            raise FootfallError(f"{output} must end in .html or .csv")
    with database.transaction() as connection, ExitStack() as stack:
        names = _choose_sites(site_names(connection), sites)
        period = Period(*choose_days(connection, names, *days, zone), zone)
        files: dict[str, list[TextIO]] = {suffix: [] for suffix in ENCODINGS}
        for output in dict.fromkeys(outputs):
            draft, suffix = stack.enter_context(replacing(output)), output.suffix.lower()
            files[suffix].append(stack.enter_context(draft.open("w", encoding=ENCODINGS[suffix], newline="")))
        tables = [CsvTable(file, period, step) for file in files[".csv"]]

        def read_sites() -> Iterator[SiteFlows]:
            """Each site is read once, so that every file has the same figures while counts are arriving."""
            for name in names:
                site = read_site(connection, name, period)
                for table in tables:
                    table.add(site)
                yield site

        if files[".html"]:
            write_page(files[".html"], connection, names, read_sites(), period)
        else:
            deque(read_sites(), maxlen=0)
    return period


def _choose_sites(known: list[str], wanted: Sequence[str]) -> list[str]:
    if not known:
        raise FootfallError("the database holds no counts yet")
    for name in wanted:
        if name not in known:
            nearest = ", ".join(map(repr, difflib.get_close_matches(name, known, n=5, cutoff=0)))
            raise FootfallError(f"the database has no site {name!r}; the nearest are {nearest}")
    return list(dict.fromkeys(wanted)) or known
